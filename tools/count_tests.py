"""Prints "N passed, N failed" for a Meson test log, counting the cases inside each program."""

import json
import re
import sys
from pathlib import Path


def number(pattern: str, text: str) -> int:
    """The number that `pattern` last captures in `text`, or 0."""
    found = re.findall(pattern, text, re.MULTILINE)
    return int(found[-1]) if found else 0


def count(output: str, succeeded: bool) -> tuple[int, int]:
    """The cases passed and failed by one program: GoogleTest, unittest, pytest or any other."""
    if ran := number(r"^\[=+\] (\d+) tests? from .* ran\.", output):
        passed = number(r"^\[  PASSED  \] (\d+) test", output)
        failed = ran - passed - number(r"^\[  SKIPPED \] (\d+) test", output)
    elif ran := number(r"^Ran (\d+) tests? in ", output):
        failed = len(set(re.findall(r"^(?:FAIL|ERROR): (\w+ \(\S+\))", output, re.MULTILINE)))
        passed = ran - failed - number(r"^(?:OK|FAILED) .*skipped=(\d+)", output)
    elif summary := re.search(r"^(?:\d+ \w+,? )+in [\d.]+s\b", output, re.MULTILINE):
        passed = number(r"(\d+) passed", summary[0])
        failed = number(r"(\d+) failed", summary[0]) + number(r"(\d+) error", summary[0])
    else:
        passed, failed = int(succeeded), 0
    # A crash or a leak fails the program without failing any case.
    return passed, failed if succeeded else max(failed, 1)


def main() -> None:
    passed = failed = 0
    for line in Path(sys.argv[1]).read_text().splitlines():
        test = json.loads(line)
        if test["result"] != "SKIP":
            output = f"{test['stdout']}\n{test.get('stderr', '')}"
            counts = count(output, test["result"] in ("OK", "EXPECTEDFAIL"))
            passed, failed = passed + counts[0], failed + counts[1]
    print(f"{passed} passed, {failed} failed")


if __name__ == "__main__":
    main()
