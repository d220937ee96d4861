import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import dquob

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DQUOB_BUILD", ROOT / "build"))
ANY_PORT = "tcp://127.0.0.1:*"
PATIENCE = 120
needs_netcdf = pytest.mark.skipif(
    os.environ.get("DQUOB_NETCDF") == "false", reason="the tool was built without libnetcdf"
)


@pytest.fixture
def node():
    with dquob.Node() as made:
        yield made


@pytest.fixture
def source():
    with dquob.Node(ANY_PORT, name="source", accept_rules=True, accept_channels=True) as made:
        yield made


@pytest.fixture
def start():
    """Starts processes that talk through pipes, and ends those that are left."""
    started = []

    def start(*command):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(subprocess.Popen([str(word) for word in command], text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def script(start):
    preamble = "import dquob, os, signal, sys, threading\n"
    return lambda text, *arguments: start(
        sys.executable, "-X", "dev", "-u", "-c", preamble + textwrap.dedent(text), *arguments
    )


def finish(process):
    out, errors = process.communicate(timeout=PATIENCE)
    return process.returncode, out, errors
