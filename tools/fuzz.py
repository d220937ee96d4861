"""Builds the fuzzers, and runs each on its seeds and on what its earlier runs have kept."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path("tests/fuzz")
TARGETS = sorted(file.stem for file in (SOURCES / "dictionaries").glob("*.dict"))
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}

# Left to itself, a sanitizer looks only for the symbolizer of its own version.
SYMBOLIZER = shutil.which("llvm-symbolizer") or shutil.which("addr2line") or ""
SANITIZER_OPTIONS = {
    "ASAN_SYMBOLIZER_PATH": SYMBOLIZER,
    "ASAN_OPTIONS": "handle_abort=1:malloc_context_size=8:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}
FUZZER_FLAGS = [
    "-max_len=32768",
    "-entropic_scale_per_exec_time=1",
    "-print_funcs=0",
    # The limits on one row of a query allow gigabytes, and a minute under the sanitizers.
    "-rss_limit_mb=4096",
    "-timeout=120",
]


def seconds(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([smh]?)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a time such as 30s, 10m or 2h")
    return int(match[1]) * UNITS[match[2]]


def program(target: str) -> Path:
    return SOURCES / f"fuzz_{target}"


def fuzz(build: Path, target: str, duration: int) -> bool:
    """Prints a line for the run, or the report of the fault that ended it."""
    corpus = build / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    found = SOURCES / "found" / target
    log = build / f"{target}.log"
    commands: list[list[str | Path]] = [
        [f"--seeds={corpus}"],
        [
            *FUZZER_FLAGS,
            f"-max_total_time={duration}",
            f"-dict={SOURCES}/dictionaries/{target}.dict",
            f"-artifact_prefix={build}/{target}-",
            corpus,
            *([found] if found.exists() else []),
        ],
    ]
    with log.open("w") as output:
        passed = not any(
            subprocess.call(
                [build / program(target), *arguments],
                stderr=output,
                env=SANITIZER_OPTIONS | os.environ,
            )
            for arguments in commands
        )
    text = log.read_text(errors="replace")
    done = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", text, re.MULTILINE)
    if passed and done:
        print(f"{target}: no fault in {int(done[1]):,} inputs, which reach {int(done[2]):,} edges")
        return True
    print(re.split(r"^#\d+\t.*\n", text, flags=re.MULTILINE)[-1])
    print(f"{target}: FAULT. Once it is fixed, keep the input in {found}/")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__, allow_abbrev=False)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--time", type=seconds, help="for each target; by default 1m")
    parser.add_argument("--quick", action="store_true", help="an unoptimised build, and 5s each")
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--jobs", type=int, default=1, help=argparse.SUPPRESS)
    args = parser.parse_args()
    for target in args.targets:
        if target not in TARGETS:
            parser.error(f"there is no target '{target}'; choose from {', '.join(TARGETS)}")
    targets = args.targets or TARGETS
    duration = args.time or (5 if args.quick else 60)

    if subprocess.call(["ninja", f"-j{args.jobs}", "-C", args.folder, *map(program, targets)]):
        return 1
    with ThreadPoolExecutor(args.jobs) as pool:
        verdicts = list(pool.map(lambda target: fuzz(args.folder, target, duration), targets))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
