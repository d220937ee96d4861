"""Writes a source file that includes several others, so that they share the parsing of headers."""

import os
import sys
from pathlib import Path


def main() -> None:
    output, *parts = map(Path, sys.argv[1:])
    lines = [f'#include "{os.path.relpath(part, output.parent)}"\n' for part in parts]
    output.write_text("".join(lines))


if __name__ == "__main__":
    main()
