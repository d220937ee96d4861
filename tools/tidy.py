"""Runs clang-tidy in parallel, skipping each file that has passed before with the same inputs."""

import hashlib
import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import linters

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = linters.CACHE / "tidy-passed"

INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
DIAGNOSTIC_START = re.compile(r"^(?=\S+:\d+:\d+: (?:warning|error): )", re.MULTILINE)


def generate_files() -> None:
    """Brings the compile commands and the generated files up to date, and compiles nothing."""
    ninja = ["ninja", "-C", str(BUILD)]
    subprocess.run([*ninja, "build.ninja"], check=True, stdout=subprocess.DEVNULL)
    targets = subprocess.check_output([*ninja, "-t", "targets", "all"], text=True)
    if generated := re.findall(r"^(\S+\.(?:h|cc|inc)): CUSTOM_COMMAND", targets, re.MULTILINE):
        subprocess.run([*ninja, *generated], check=True, stdout=subprocess.DEVNULL)


def parsing_flags(command: str) -> list[str]:
    """The flags that decide how a file parses, less the precompiled header that hides omissions."""
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            flags.append(word + next(words))
        elif word.startswith(("-I", "-isystem", "-D", "-U", "-std=", "-pthread")):
            flags.append(word)
    return flags


@cache
def compile_flags() -> dict[Path, list[str]]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {
        (BUILD / entry["file"]).resolve(): parsing_flags(entry["command"])
        for entry in entries
        if entry["file"].endswith((".cc", ".c"))
    }


def parts_of(unit: Path) -> list[Path]:
    """The source files that are compiled as `unit`."""
    if not unit.name.endswith("_bundle.cc"):
        return [unit]
    return [(unit.parent / name.decode()).resolve() for name in INCLUDE.findall(unit.read_bytes())]


def flags_for(file: Path) -> list[str]:
    """The file's own flags; for a header, those of the nearest C++ source."""
    known = compile_flags()
    if file in known:
        return known[file]
    units = {part: unit for unit in known if unit.suffix == ".cc" for part in parts_of(unit)}
    nearest = max(units, key=lambda part: len(os.path.commonpath([part, file])))
    return ["-xc++", *known[units[nearest]]]


def project_inputs(file: Path, flags: list[str]) -> list[Path]:
    """The file and every header of the project that it reaches, generated ones too."""
    folders = [BUILD / flag[2:] for flag in flags if flag.startswith("-I")]
    reached = [file]
    for current in reached:
        for name in INCLUDE.findall(current.read_bytes()):
            candidates = (folder / name.decode() for folder in [current.parent, *folders])
            header = next((path.resolve() for path in candidates if path.is_file()), None)
            if header and header not in reached:
                reached.append(header)
    return reached


@cache
def toolchain() -> str:
    """Stands for clang-tidy itself and for the system headers."""
    info = BUILD / "meson-info"
    libraries = json.loads((info / "intro-dependencies.json").read_text())
    versions = sorted(f"{library['name']}={library['version']}" for library in libraries)
    return " ".join([*linters.TIDY_PACKAGES, *versions])


def fingerprint(file: Path, flags: list[str]) -> str:
    """A hash of all that decides the verdict on `file`, the same in every checkout."""
    settings = [folder / ".clang-tidy" for folder in file.parents if folder.is_relative_to(ROOT)]
    digest = hashlib.sha256(f"{toolchain()} {flags}".replace(str(ROOT), "").encode())
    for path in [*filter(Path.exists, settings), *project_inputs(file, flags)]:
        digest.update(os.path.relpath(path, ROOT).encode())
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def check_file(program: Path, file: Path) -> list[str]:
    """The diagnostics for one file."""
    flags = flags_for(file)
    mark = PASSED / fingerprint(file, flags)
    if mark.exists():
        return []
    command = [str(program), "--quiet", str(file), "--", "-w", *flags]
    result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        mark.touch()
        return []
    report = result.stdout or f"{file}: clang-tidy failed\n{result.stderr}"
    report = re.sub(rf"^(?:{re.escape(str(ROOT))}/(?:build/)?)?(?:\.\./)?", "", report, flags=re.M)
    return [diagnostic for diagnostic in DIAGNOSTIC_START.split(report) if diagnostic]


def check(files: list[Path], jobs: int) -> bool:
    """Checks the sources among `files`, each with its bundle, and the headers that those miss."""
    program = linters.clang_tidy()
    generate_files()
    PASSED.mkdir(parents=True, exist_ok=True)
    sources = [unit for unit in compile_flags() if not set(parts_of(unit)).isdisjoint(files)]
    covered = {path for file in sources for path in project_inputs(file, flags_for(file))}
    headers = [file for file in files if file.suffix == ".h" and file not in covered]
    for file in files:
        if file.suffix != ".h" and file not in covered:
            print(f"lint: {file.relative_to(ROOT)} is in no build target; clang-tidy skips it")

    seen: set[str] = set()
    with ThreadPoolExecutor(jobs) as pool:
        for diagnostics in pool.map(lambda file: check_file(program, file), sources + headers):
            for diagnostic in diagnostics:
                # A fault in a header is found again from every file that includes it.
                headline = diagnostic.partition("\n")[0]
                if headline not in seen:
                    seen.add(headline)
                    print(diagnostic, end="", flush=True)
    return not seen
