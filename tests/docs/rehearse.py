"""Stands in for a command of the build: does all that is quick, and checks the rest."""

import os
import re
import subprocess
import sys
import unittest.mock

from reader import BUILD, ROOT


def dev(command, *args):
    usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
    line = re.search(rf"^  {re.escape(command)} (.*?)  ", usage, re.MULTILINE)
    assert line, f"./dev has no command '{command}'"
    assert re.search(rf"^  {command}\)", (ROOT / "dev").read_text(), re.MULTILINE)
    os.chdir(ROOT)
    # These two parse their arguments themselves, and are stopped where the work would begin.
    if command == "bench":
        main_of("bench", "run", args, Runner=unittest.mock.Mock(), PROGRAM=ROOT / "dev")
    elif command == "fuzz":
        main_of("tools", "fuzz", [*args, "--folder=none"], subprocess=unittest.mock.Mock())
    elif not re.search("[A-Z]{3}", line[1]):
        assert set(args) <= set(re.findall(r"[\w-]+", line[1])), f"./dev {command} takes {line[1]}"


def main_of(folder, name, args, **stand_ins):
    sys.path.insert(0, folder)
    sys.argv[1:] = args
    module = __import__(name)
    vars(module).update(stand_ins)
    module.main()


def meson(command, *args):
    """Configures a folder of its own for real, and then only plans the rest."""
    args = ["rehearsal" if arg == "build" else arg for arg in args]
    if command == "setup":
        args.append(ROOT)
    elif command == "compile":
        args.append("--ninja-args=-t,commands")
    elif command == "test":
        args += ["--no-rebuild", "--list"]
    elif command == "install":
        args = [str(BUILD) if arg == "rehearsal" else arg for arg in args]
        args += ["--no-rebuild", "--dry-run"]
    else:
        assert command == "configure", f"meson {command} has no rehearsal"
    subprocess.run(["meson", command, *args], check=True)


def perf(*args):
    """The benchmarks are not built by default, so the side and its settings are looked up."""
    side, *settings = args[args.index("build/bench/dquob_bench") + 1 :]
    source = "".join(file.read_text() for file in ROOT.glob("bench/*/*.cc"))
    entry = re.search(rf'Registration \w+\(\s*\{{"{side}",.*?\);', source, re.DOTALL)
    assert entry, f"there is no side '{side}'"
    for name in (setting.partition("=")[0] for setting in settings):
        assert name == "seconds" or f'{{"{name}",' in entry[0], f"{side} has no setting '{name}'"


def ninja(*args):
    assert args[0] == "-C", "name the folder first"
    subprocess.run(["ninja", *args[:2], "-t", "query", *args[2:]], check=True)


if __name__ == "__main__":
    {"dev": dev, "meson": meson, "ninja": ninja, "perf": perf}[sys.argv[1]](*sys.argv[2:])
