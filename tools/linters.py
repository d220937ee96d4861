"""Finds the pinned linters, installing them from conda-forge into the user's cache at first use."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dquob"

# Layout differs between major versions of clang-format.
CLANG_FORMAT_MAJOR = 14
FORMAT_PACKAGES = ("clang-format=14.0.6",)
# clang-22 brings the compiler's built-in headers, without which clang-tidy cannot parse.
TIDY_PACKAGES = ("clang-tools=22.1.0", "clang-22=22.1.0")
PYTHON_PACKAGES = ("ruff=0.16.9", "mypy=2.3.0", "python=3.11", "numpy=2.2.6")


def install(packages: tuple[str, ...]) -> Path:
    """The bin folder of an environment that holds `packages`."""
    prefix = CACHE / f"linters-{hashlib.sha256(' '.join(packages).encode()).hexdigest()[:12]}"
    complete = prefix / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            if not shutil.which("micromamba"):
                sys.exit(
                    f"lint: micromamba is needed to install {' '.join(packages)}.\n"
                    "It is one executable: follow 'Micromamba Installation' in the Mamba "
                    "documentation and put it on PATH.\n"
                    "With conda at hand: conda install -c conda-forge micromamba"
                )
            print(f"lint: installing {' '.join(packages)} into {prefix}", flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            command = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix)]
            command += ["--override-channels", "--channel", "conda-forge", *packages]
            if subprocess.run(command, check=False).returncode != 0:
                sys.exit("lint: micromamba failed")
            complete.touch()
    return prefix / "bin"


def clang_format() -> Path:
    for name in (f"clang-format-{CLANG_FORMAT_MAJOR}", "clang-format"):
        if found := shutil.which(name):
            version = subprocess.check_output([found, "--version"], text=True)
            if f"version {CLANG_FORMAT_MAJOR}." in version:
                return Path(found)
    return install(FORMAT_PACKAGES) / "clang-format"


def clang_tidy() -> Path:
    return install(TIDY_PACKAGES) / "clang-tidy"


def ruff() -> Path:
    return install(PYTHON_PACKAGES) / "ruff"


def mypy() -> Path:
    return install(PYTHON_PACKAGES) / "mypy"
