"""Measures groups of benchmarks, or single ratios. docs/benchmarks.md gives the method."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import chart
import table
from groups import GROUPS
from measure import Bench, RatioResult, SideError
from model import ROUNDS, Curve, Exhibit, Group, Measure, Ratio

OUTPUT = Path(os.path.relpath(Path(__file__).resolve().parent.parent / "build" / "bench"))
PROGRAM = OUTPUT / "dquob_bench"
QUICK_SCALE = 0.2


class Runner:
    """Goes on after a side has failed, so that one fault does not cost all the figures."""

    def __init__(self, bench: Bench, folder: Path, command: str, rounds: int | None) -> None:
        """Without `rounds`, each ratio takes its group's."""
        self._bench = bench
        self._folder = folder
        self._command = command
        self._rounds = rounds
        self._left_out: set[str] = set()
        self.failed = False

    def prepare(self, names: Sequence[str]) -> None:
        """Installs and builds what the named groups and ratios need, before anything is timed."""
        for group in GROUPS:
            own = {group.name, *(ratio.name for ratio in group.ratios)}
            if group.prepare and own.intersection(names) and subprocess.call([group.prepare]) != 0:
                self._fail(group.name, SideError("it cannot be set up here, and is left out"))
                self._left_out |= own

    def ratios(self, ratios: Sequence[Ratio]) -> list[RatioResult]:
        results = []
        for ratio in ratios:
            if ratio.name in self._left_out:
                continue
            print(f"measuring {ratio.name}", file=sys.stderr)
            usual = next(group.rounds for group in GROUPS if ratio in group.ratios)
            try:
                results.append(self._bench.ratio(ratio, self._rounds or usual))
            except SideError as error:
                self._fail(ratio.name, error)
        if results:
            print(f"\n{table.as_text(results)}\n", flush=True)
        return results

    def group(self, group: Group) -> None:
        if group.name in self._left_out:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        for pattern in (f"{group.name}.json", f"{group.name}.md", f"{group.name}_*"):
            for stale in self._folder.glob(pattern):
                stale.unlink()
        results = self.ratios(group.ratios)
        values = {result.ratio.name: result.overall.value for result in results}
        self._write(f"{group.name}.json", json.dumps(values, indent=2) + "\n")
        self._write(f"{group.name}.md", table.as_markdown(results, f"{self._command} {group.name}"))
        for curve in group.curves:
            self._draw(f"{group.name}_{curve.name}.svg", curve)
        for name, make in group.exhibits.items():
            self._show(f"{group.name}_{name}", make)

    def _show(self, name: str, make: Callable[[Measure], Exhibit]) -> None:
        print(f"measuring {name}", file=sys.stderr)
        try:
            exhibit = make(self._bench.measure)
        except SideError as error:
            self._fail(name, error)
            return
        print(f"\n{name}:\n\n{table.markdown(exhibit.rows)}", flush=True)
        self._write(f"{name}.md", table.markdown(exhibit.rows))
        if exhibit.svg:
            self._write(f"{name}.svg", exhibit.svg)

    def _draw(self, name: str, curve: Curve) -> None:
        try:
            self._write(name, chart.as_svg(curve, self._bench.curve(curve)))
        except SideError as error:
            self._fail(name, error)

    def _write(self, name: str, content: str) -> None:
        (self._folder / name).write_text(content)
        print(f"wrote {self._folder / name}", file=sys.stderr)

    def _fail(self, name: str, error: SideError) -> None:
        print(f"bench: {name} failed: {error}", file=sys.stderr)
        self.failed = True


def make_parser() -> argparse.ArgumentParser:
    listing = [
        f"  {group.name}\n" + "".join(f"    {ratio.name}\n" for ratio in group.ratios)
        for group in GROUPS
    ]
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="groups and their ratios:\n" + "".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="GROUP|RATIO", help="by default, every group")
    parser.add_argument("--rounds", type=int, metavar="N", help=f"{ROUNDS} for most groups")
    parser.add_argument("--quick", action="store_true", help="one round, of a fifth of the length")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each run's command")
    return parser


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    groups = {group.name: group for group in GROUPS}
    ratios = {ratio.name: ratio for group in GROUPS for ratio in group.ratios}
    names: list[str] = args.names or list(groups)
    for name in names:
        if name not in groups and name not in ratios:
            parser.error(f"'{name}' is neither a group nor a ratio; --help lists them")
    rounds = args.rounds if args.rounds is not None else 1 if args.quick else None
    if rounds is not None and rounds < 1:
        parser.error("--rounds must be at least 1")
    if not PROGRAM.exists():
        parser.error(f"{PROGRAM} is missing; ./dev bench builds it")

    bench = Bench(OUTPUT, QUICK_SCALE if args.quick else 1, args.verbose)
    # Figures from less than the full method must not pass for its results.
    usual = max((groups[name].rounds for name in names if name in groups), default=ROUNDS)
    folder = OUTPUT / "trial" if args.quick or (rounds or usual) < usual else OUTPUT
    options = " --quick" * args.quick + f" --rounds {rounds}" * (args.rounds is not None)
    runner = Runner(bench, folder, f"./dev bench{options}", rounds)
    runner.prepare(names)
    if singles := [ratios[name] for name in names if name in ratios]:
        runner.ratios(singles)
    for name in names:
        if name in groups:
            runner.group(groups[name])
    return 1 if runner.failed else 0


if __name__ == "__main__":
    sys.exit(main())
