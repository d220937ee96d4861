"""Checks the layout and the code of the named files or folders, or of the whole project."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import linters
import tidy
from tidy import ROOT

NOT_OURS = ("build", "subprojects", ".")


def files_under(path: Path) -> list[Path]:
    if path == ROOT:
        entries = [entry for entry in ROOT.iterdir() if not entry.name.startswith(NOT_OURS)]
        return [file for entry in entries for file in files_under(entry)]
    return [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]


def run(program: Path, options: list[str], files: list[Path]) -> bool:
    names = [os.path.relpath(file, ROOT) for file in files]
    return subprocess.run([program, *options, *names], cwd=ROOT, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--fix", action="store_true", help="reformat the files in place")
    parser.add_argument("--jobs", type=int, default=1, help=argparse.SUPPRESS)
    parser.add_argument("--relative-to", type=Path, default=Path(), help=argparse.SUPPRESS)
    args = parser.parse_args()

    paths = [(args.relative_to / path).resolve() for path in args.paths] or [ROOT]
    for path in paths:
        if not path.exists() or not path.is_relative_to(ROOT):
            parser.error(f"{path} is not a file of this project")
    files = sorted({file for path in paths for file in files_under(path)})
    native = [file for file in files if file.suffix in (".cc", ".c", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]

    verdicts = {}
    if native:
        mode = ["-i"] if args.fix else ["--dry-run", "--Werror"]
        verdicts["clang-format"] = run(linters.clang_format(), mode, native)
    if python:
        mode = [] if args.fix else ["--diff"]
        verdicts["ruff format"] = run(linters.ruff(), ["format", "--quiet", *mode], python)
        verdicts["ruff"] = run(linters.ruff(), ["check", "--quiet"], python)
    if typed:
        verdicts["mypy"] = run(linters.mypy(), ["--no-error-summary"], typed)
    if checked := [file for file in native if file.parent != ROOT / "base" / "pch"]:
        verdicts["clang-tidy"] = tidy.check(checked, args.jobs)

    failed = [name for name, passed in verdicts.items() if not passed]
    outcome = f"faults found by {', '.join(failed)}" if failed else "clean"
    print(f"lint: {len(native) + len(python)} files, {outcome}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
