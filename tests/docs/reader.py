"""Does with each block of a page what its reader would. docs/building.md explains the marks."""

import contextlib
import os
import re
import shlex
import shutil
import socket
from pathlib import Path

from page import is_excerpt, output_pattern
from session import Session

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("DQUOB_BUILD") or ROOT / "build").resolve()

MARKS = {"with", "from", "file", "args", "shows", "until", "swap", "varies", "exempt"}
RUNNABLE = ("sh", "sql", "python", "output")
LINKED = ("include", "examples", "tests")
PORT = re.compile(r"(?:127\.0\.0\.1|localhost):(\d{4,5})\b")
ELSEWHERE = re.compile(r"\b(?:tcp|https?|nats|tls)://(?!(?:127\.0\.0\.1|localhost)\b)\S+")
# The exit code of a fixture that lacks something optional.
SKIP = "the exit code is 77,"


def is_exercised(path):
    """Whether the build compiles the file into the library or the tests, or a test names it."""
    built = f"/{path}" in (BUILD / "build.ninja").read_text()
    if built and not path.startswith("examples/"):
        return True
    file = Path(path)
    if path == ".ci/run" or file.name.endswith("_test.py"):
        return True
    name = file.parent.name if len(file.parts) > 2 else file.stem
    runners = [ROOT / "dev", ROOT / ".ci/run", *ROOT.glob("tools/*"), *ROOT.glob("tests/**/*")]
    return any(
        file.name in (text := runner.read_text()) or name in text
        for runner in runners
        if runner.suffix in (".py", ".sh", "") and runner.is_file() and runner != ROOT / path
        if "fuzz" not in runner.parts and runner.parent != HERE
    )


def vet(block):
    """Checks all that needs nothing to be run."""
    marks = block.marks
    assert marks.keys() <= MARKS, f"the marks are {', '.join(sorted(MARKS))}"
    if "exempt" in marks:
        assert marks["exempt"] and len(marks) == 1, "exempt= takes a reason, and no other mark"
    elif "from" in marks:
        source = marks["from"]
        assert (ROOT / source).is_file(), f"there is no {source}"
        assert is_excerpt(block.text, (ROOT / source).read_text()), f"it is not in {source}"
        assert is_exercised(source), f"no test builds or names {source}"
    else:
        assert "file" in marks or block.language in RUNNABLE, (
            f"nothing runs it: make it {', '.join(RUNNABLE)}, or give from=, file= or exempt="
        )


class Reader:
    """Works in `folder`. A shell, its jobs and its ports last for a section; Python, for a page."""

    def __init__(self, folder):
        self._folder = folder
        shutil.copytree(HERE / "inputs", folder, dirs_exist_ok=True)
        (folder / "build").symlink_to(BUILD)
        for name in LINKED:
            (folder / name).symlink_to(ROOT / name)
        self._environment = os.environ | {
            "PATH": f"{BUILD / 'cli'}:{BUILD / 'python'}:{os.environ['PATH']}",
            "PYTHONDONTWRITEBYTECODE": "1",
            "MPLBACKEND": "Agg",
            "no_proxy": "127.0.0.1,localhost",
            "DQUOB_BUILD": str(BUILD),
            "DQUOB_ROOT": str(ROOT),
        }
        self._sessions = {}
        self._section = 0
        self._ports = {}
        self._ports_used = set()
        self._scripts = 0
        self._latest = None
        self.unused_files = set()

    def follow(self, block):
        marks = block.marks
        if block.section != self._section:
            self.end_section()
            self._section = block.section
        if "file" in marks:
            (self._folder / marks["file"]).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / marks["file"]).write_text(self._with_free_ports(block.text))
            self.unused_files.add(marks["file"])
        for name in filter(None, marks.get("with", "").split(",")):
            fixtures = sorted((HERE / "with").glob(f"{name}.*"), reverse=True)
            assert fixtures, f"there is no tests/docs/with/{name}.sh or .py"
            for fixture in fixtures:
                self._run("sh" if fixture.suffix == ".sh" else "python", fixture.read_text())
        if not marks.keys() & {"from", "file", "exempt"}:
            self._do(block)

    def end_section(self):
        if (shell := self._sessions.get("sh")) and shell.is_idle():
            self._run("sh", "check_jobs")
        self._stop("sh")
        self._ports = {}

    def close(self):
        for language in list(self._sessions):
            self._stop(language)

    def _do(self, block):
        marks, text = block.marks, block.text
        if "swap" in marks:
            old, new = marks["swap"].split("=>")
            assert old in text, f"it has no '{old}' to swap"
            text = text.replace(old, new)
        if block.language == "output":
            self._expect(output_pattern(self._with_free_ports(text), "varies" in marks))
        elif block.language == "sql":
            self._run("sh", self._query_command(text, marks.get("args", "")))
            self._expect(marks.get("shows", r"(?m)^\{"))
        else:
            self._run(block.language, text, marks.get("until"))
            if "shows" in marks:
                self._expect(marks["shows"])

    def _query_command(self, sql, args):
        """Each channel is the file of its name, with any .fbs and .args beside it."""
        words = ["dquob", "run", "-e", sql, *shlex.split(args)]
        for name in sorted(set(re.findall(r"(?i)(?:FROM|JOIN|,)\s+(\w+)", sql))):
            for file in sorted(self._folder.glob(f"{name}.*")):
                if file.suffix in (".csv", ".jsonl"):
                    words.append(f"{name}={file.name}")
                elif file.suffix == ".fbs":
                    words += ["--schema", f"{name}={file.name}"]
                elif file.suffix == ".args":
                    words += shlex.split(file.read_text())
        return shlex.join(words)

    def _run(self, language, text, until=None):
        elsewhere = ELSEWHERE.search(text)
        assert not elsewhere, f"{elsewhere[0]} is beyond this machine; give swap="
        if language in self._sessions and not self._sessions[language].is_idle():
            self._stop(language)
        if language not in self._sessions:
            self._sessions[language] = Session(language, self._folder, self._environment)
        self.unused_files = {name for name in self.unused_files if Path(name).name not in text}
        self._scripts += 1
        script = self._folder / f".sample{self._scripts}"
        script.write_text(self._with_free_ports(text))
        session = self._sessions[language]
        self._latest = session, session.run(script, until)

    def _expect(self, pattern):
        assert self._latest, "no sample has run before it; give with="
        session, start = self._latest
        session.expect(pattern, start)

    def _stop(self, language):
        if session := self._sessions.pop(language, None):
            session.stop()

    def _with_free_ports(self, text):
        for port in PORT.findall(text):
            while port not in self._ports:
                with contextlib.closing(socket.create_server(("127.0.0.1", 0))) as probe:
                    free = str(probe.getsockname()[1])
                if free not in self._ports_used:
                    self._ports_used.add(free)
                    self._ports[port] = free
        return re.sub(r"\b\d{4,5}\b", lambda found: self._ports.get(found[0], found[0]), text)
