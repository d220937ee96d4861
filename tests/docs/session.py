"""A shell or a Python interpreter that runs one sample after another, and keeps its state."""

import codecs
import contextlib
import os
import re
import signal
import subprocess
import threading

# Only a failing test waits this long.
PATIENCE_S = float(os.environ.get("PATIENCE_S", "120"))
DONE = "\x1e"

# Each reads the names of files to run, and prints DONE after each. The first failure ends it.
BASH = r"""
exec {requests}<&0 </dev/null
set -euo pipefail
declare -A started
set -T
trap 'started[${!:-$$}]=1' DEBUG
check_jobs() {
  for job in "${!started[@]}"; do kill -0 "$job" 2>/dev/null || wait "$job"; done
}
while read -r -u "$requests" sample; do source "$sample"; printf '\036'; done
"""
PYTHON = r"""
import sys
names = {"__name__": "__main__"}
for path in iter(sys.stdin.readline, ""):
    with open(path.strip(), encoding="utf-8") as sample:
        exec(compile(sample.read(), sample.name, "exec"), names)
    print(end="\036", flush=True)
"""
COMMANDS = {"sh": ["bash", "-c", BASH], "python": ["python3", "-Bu", "-c", PYTHON]}


class Session:
    def __init__(self, language, folder, environment):
        self.output = ""
        self._ended = False
        self._sent = 0
        self._has_jobs = False
        self._changed = threading.Condition()
        self._child = subprocess.Popen(
            COMMANDS[language],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._await_exit, daemon=True).start()

    def run(self, script, until=None):
        """Waits for the end of the file `script`, or only `until` its output matches."""
        start = len(self.output)
        self._sent += 1
        self._has_jobs |= re.search(r"(?m)(?<!&)&( *#.*)?$", script.read_text()) is not None
        self._child.stdin.write(f"{script}\n".encode())
        if until:
            self.expect(until, start)
        else:
            self._wait(lambda: self.output.count(DONE) == self._sent, "its end", start)
        return start

    def expect(self, pattern, start):
        matches = lambda: re.search(pattern, self.output[start:].replace(DONE, ""))  # noqa: E731
        self._wait(matches, f"output that matches {pattern}", start)

    def is_idle(self):
        return not self._ended and self.output.count(DONE) == self._sent

    def stop(self):
        """Ends it, with all that it started."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._child.stdin.close()

    def _is_spent(self):
        return self._ended or (self.is_idle() and not self._has_jobs)

    def _wait(self, holds, what, start):
        with self._changed:
            self._changed.wait_for(lambda: holds() or self._is_spent(), PATIENCE_S)
            assert holds(), (
                f"waited for {what}; the exit code is {self._child.returncode}, after:\n"
                + self.output[start:][-4000:].replace(DONE, "")
            )

    def _await_exit(self):
        # Its background jobs would keep the pipe open.
        self._child.wait()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)

    def _read(self):
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with self._child.stdout as pipe:
            while data := pipe.read(1 << 16):
                with self._changed:
                    self.output += decoder.decode(data)
                    self._changed.notify_all()
        self._child.wait()
        with self._changed:
            self._ended = True
            self._changed.notify_all()
