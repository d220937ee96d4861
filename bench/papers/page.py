"""Puts the tables and plots of the last `./dev bench papers` into docs/papers.md."""

import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "papers.md"
PLOTS = ROOT / "docs" / "papers"
# What lies between the two comments comes from the file that the first one names.
SLOT = re.compile(r"<!-- (papers\w*) -->\n.*?<!-- end -->", re.DOTALL)


def main() -> int:
    results = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build" / "bench"
    page = PAGE.read_text()
    if missing := [name for name in SLOT.findall(page) if not (results / f"{name}.md").exists()]:
        print(f"{results} lacks {missing[0]}.md; run ./dev bench papers", file=sys.stderr)
        return 1

    def fill(slot: re.Match[str]) -> str:
        content = (results / f"{slot[1]}.md").read_text()
        plot = results / f"{slot[1]}.svg"
        if plot.exists():
            PLOTS.mkdir(exist_ok=True)
            shutil.copy(plot, PLOTS)
            content += f"\n![A plot of these results]({PLOTS.name}/{plot.name})\n"
        return f"<!-- {slot[1]} -->\n\n{content}\n<!-- end -->"

    PAGE.write_text(SLOT.sub(fill, page))
    print(f"wrote {PAGE} and {PLOTS}/")
    return 0


if __name__ == "__main__":
    sys.exit(main())
