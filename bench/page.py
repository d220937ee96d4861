"""Puts the tables and plots of a group's last run into the docs."""

import argparse
import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group")
    parser.add_argument("results", nargs="?", type=Path, default=ROOT / "build" / "bench")
    args = parser.parse_args()
    results: Path = args.results
    plots = DOCS / args.group
    # What lies between the two comments comes from the file that the first one names.
    slots = re.compile(rf"<!-- ({re.escape(args.group)}(?:_\w+)?) -->\n.*?<!-- end -->", re.DOTALL)

    def fill(slot: re.Match[str]) -> str:
        content = (results / f"{slot[1]}.md").read_text()
        plot = results / f"{slot[1]}.svg"
        if plot.exists():
            plots.mkdir(exist_ok=True)
            shutil.copy(plot, plots)
            content += f"\n![A plot of these results]({plots.name}/{plot.name})\n"
        return f"<!-- {slot[1]} -->\n\n{content}\n<!-- end -->"

    page = next(
        (path for path in sorted(DOCS.glob("*.md")) if slots.search(path.read_text())), None
    )
    if page is None:
        parser.error(f"no page of {DOCS} has a place for the group '{args.group}'")
    text = page.read_text()
    if missing := [name for name in slots.findall(text) if not (results / f"{name}.md").exists()]:
        print(f"{results} lacks {missing[0]}.md; run ./dev bench {args.group}", file=sys.stderr)
        return 1
    page.write_text(slots.sub(fill, text))
    print(f"wrote {page}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
