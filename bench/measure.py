"""Runs sides, and works out ratios and curves from their figures."""

import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from model import Case, Curve, Figures, Metric, Ratio, Side

# What a run may take beyond its own length before it counts as hung.
GRACE_SECONDS = 120
SCRIPTS = Path(__file__).parent / "sides"

Points = list[tuple[float, float]]


class SideError(Exception):
    """A side gave wrong results, failed or hung."""


@dataclass(frozen=True)
class CaseResult:
    case: Case
    metric: Metric
    over: Side
    rounds: list[float]  # The ratio in each.
    side_figure: float
    over_figure: float

    @property
    def value(self) -> float:
        return median(self.rounds)


@dataclass(frozen=True)
class RatioResult:
    ratio: Ratio
    cases: list[CaseResult]
    asides: list[CaseResult]

    @property
    def worst(self) -> CaseResult:
        return min(self.cases, key=lambda case: self.ratio.target.margin(case.value))


class Bench:
    def __init__(self, program: Path, scale: float, verbose: bool) -> None:
        """Every run's length is multiplied by `scale`."""
        self._program = program
        self._scale = scale
        self._verbose = verbose
        self._history: dict[Side, list[Figures]] = defaultdict(list)

    def ratio(self, ratio: Ratio, count: int) -> RatioResult:
        """Runs `count` rounds."""
        cases = [self._case(case, ratio.metric, ratio.seconds, count) for case in ratio.cases]
        asides = [self._case(one.case, one.metric, ratio.seconds, count) for one in ratio.asides]
        return RatioResult(ratio, cases, asides)

    def curve(self, curve: Curve) -> dict[str, Points]:
        return {
            name: [(x, self._point(side, curve.metric, curve.seconds)) for x, side in sides.items()]
            for name, sides in curve.series.items()
        }

    def measure(self, side: Side, seconds: float, count: int) -> Figures:
        """The median of each figure. Runs the side until it has run `count` times."""
        runs = self._history[side]
        while len(runs) < count:
            self._run(side, seconds)
        return {key: median(run[key] for run in runs if key in run) for key in runs[0]}

    def _case(self, case: Case, metric: Metric, seconds: float, count: int) -> CaseResult:
        sides = [case.side, *case.over]
        figures: dict[Side, list[float]] = {side: [] for side in sides}
        for _ in range(count):
            for side in sides:
                figures[side].append(self._run(side, seconds)[metric.key])
        best = max if metric.more_is_better else min
        over = best(case.over, key=lambda side: median(figures[side]))
        rounds = [a / b for a, b in zip(figures[case.side], figures[over], strict=True)]
        if case.is_fall:
            rounds = [1 - quotient for quotient in rounds]
        return CaseResult(
            case, metric, over, rounds, median(figures[case.side]), median(figures[over])
        )

    def _point(self, side: Side, metric: Metric, seconds: float) -> float:
        return self.measure(side, seconds, 1)[metric.key]

    def _run(self, side: Side, seconds: float) -> Figures:
        seconds *= self._scale
        name, *settings = side.arguments
        start = [str(self._program), name]
        if name.endswith(".py"):
            start = [sys.executable, "-B", str(SCRIPTS / name), str(self._program.parent)]
        command = [*start, *settings, f"seconds={seconds:g}"]
        spelt = " ".join(command)
        try:
            done = subprocess.run(
                command, stdout=subprocess.PIPE, timeout=seconds + GRACE_SECONDS, check=False
            )
        except subprocess.TimeoutExpired as error:
            raise SideError(f"no end after {error.timeout:.0f} s: {spelt}") from error
        if done.returncode != 0:
            raise SideError(f"exit status {done.returncode}: {spelt}")
        if self._verbose:
            print(f"{spelt}\n  {done.stdout.decode().strip()}", file=sys.stderr)
        figures: Figures = json.loads(done.stdout)
        self._history[side].append(figures)
        return figures
