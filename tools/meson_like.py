"""Prints a script that stands for `meson`, and sets each folder up like the one that is named.

Further arguments are further options. CC and CXX, if they are set, replace that folder's compilers.
When the script runs, $LAUNCHER goes before the C++ compiler.
"""

import configparser
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

# These say where things go, and not how they are compiled. Nor do dquob's own options, which a
# parent project would not know.
NOT_COPIED = ("prefix", "libdir")


def given_options(folder: Path) -> list[str]:
    given = configparser.ConfigParser(delimiters=["="], interpolation=None)
    given.read(folder / "meson-private" / "cmd_line.txt")
    declared = (Path(__file__).parents[1] / "meson_options.txt").read_text()
    skipped = {*NOT_COPIED, *re.findall(r"^option\('(\w+)'", declared, re.MULTILINE)}
    return [f"-D{name}={value}" for name, value in given["options"].items() if name not in skipped]


def compilers(folder: Path) -> dict[str, str]:
    rules = (folder / "build.ninja").read_text()
    variables = {}
    for variable, language in (("CC", "c"), ("CXX", "cpp")):
        found = re.search(
            rf"^rule {language}_COMPILER\n command = (.*?) \$ARGS", rules, re.MULTILINE
        )
        if compiler := os.environ.get(variable) or (found and found[1]):
            variables[variable] = compiler
        if "-fuse-ld=lld" in rules:
            variables[f"{variable}_LD"] = "lld"
    return variables


def main() -> None:
    folder = Path(sys.argv[1])
    meson = shlex.quote(shutil.which("meson") or sys.exit("dev: meson is missing"))
    options = shlex.join([*given_options(folder), *sys.argv[2:]])
    print("#!/usr/bin/env bash")
    for variable, value in compilers(folder).items():
        print(f"export {variable}={shlex.quote(value)}")
    print('[[ -z ${LAUNCHER:-} ]] || CXX="$LAUNCHER $CXX"')
    print(f'[[ $1 != setup ]] || set -- "$@" {options}')
    print(f'exec {meson} "$@"')


if __name__ == "__main__":
    main()
