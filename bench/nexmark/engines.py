"""Runs a query in dquob or in Flink, on the same generated files."""

import atexit
import json
import select
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import GRACE_SECONDS, ISOLATE, SideError
from model import Figures
from nexmark import generator
from nexmark.queries import FOLDER, QUERIES, SCHEMA, Query

# People and auctions are a twelfth of the stream, so a query of only those reads a longer one.
LONGER_WITHOUT_BIDS = 10
WARM_UP_RUNS = 2
JAVA_OPTIONS = [
    "-XX:+UseParallelGC",  # It has the best throughput.
    "-Xms4g",
    "-Xmx4g",
    "-XX:+AlwaysPreTouch",
    "-XX:-UseDynamicNumberOfCompilerThreads",  # For Meter.java.
    "-XX:ReservedCodeCacheSize=512m",
    "--add-opens=java.base/java.util=ALL-UNNAMED",
]


def files_for(query: Query, build: Path, seconds: float) -> Path:
    """The folder that holds that many seconds of the query's inputs. They are kept there."""
    events = round(seconds * generator.Stream.rate)
    if "bid" not in query.inputs:
        events *= LONGER_WITHOUT_BIDS
    folder = build.resolve() / "nexmark-events" / str(events)
    written = Path(generator.__file__).stat().st_mtime
    for channel in query.inputs:
        file = folder / f"{channel}.bin"
        if not file.exists() or file.stat().st_mtime < written:
            generator.write(generator.Stream(events), channel, folder)
    return folder


def figures_in(line: str) -> Figures:
    figures: Figures = json.loads(line)
    if figures["processor_s"] <= 0:
        raise SideError("the run was too short to time; give it more events")
    return figures | {"events_per_processor_s": figures["events"] / figures["processor_s"]}


def run_dquob(build: Path, settings: Mapping[str, int], seconds: float) -> Figures:
    query = QUERIES[settings["query"]]
    folder = files_for(query, build, seconds)
    command = [str(build / "dquob_nexmark"), str(SCHEMA), str(query.file), query.check]
    command.append(str(settings.get("workers", "default")))
    command += (str(folder / f"{channel}.bin") for channel in query.inputs)
    try:
        return figures_in(
            subprocess.check_output(command, text=True, timeout=seconds + GRACE_SECONDS)
        )
    except subprocess.SubprocessError as error:
        raise SideError(str(error)) from error


class Flink:
    """One JVM for all the queries. It starts at the first, and ends with this program."""

    def __init__(self) -> None:
        self._jvm: subprocess.Popen[str] | None = None
        self._scratch = ExitStack()
        self._warmed = ""
        atexit.register(self._stop)

    def __call__(self, build: Path, settings: Mapping[str, int], seconds: float) -> Figures:
        query = QUERIES[settings["query"]]
        check = "counts" if query.check == "counts" else "rows"
        request = f"{query.name} {check} {files_for(query, build, seconds)}"
        for _ in range(WARM_UP_RUNS * (request != self._warmed)):
            self._ask(build, request, seconds)
        self._warmed = request
        return figures_in(self._ask(build, request, seconds))

    def _ask(self, build: Path, request: str, seconds: float) -> str:
        if self._jvm is None:
            classes = build / "flink"
            command = [str(ISOLATE), "java", *JAVA_OPTIONS, "-cp", f"{classes}:{classes}/lib/*"]
            command += [f"-Djava.io.tmpdir={self._scratch.enter_context(TemporaryDirectory())}"]
            command += ["Nexmark", str(FOLDER / "flink" / "queries.sql")]
            self._jvm = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        assert self._jvm.stdin and self._jvm.stdout
        print(request, file=self._jvm.stdin, flush=True)
        has_answer = select.select([self._jvm.stdout], [], [], seconds + GRACE_SECONDS)[0]
        answer: str = self._jvm.stdout.readline() if has_answer else ""
        if not answer.startswith("{"):
            self._stop()
            raise SideError(f"Flink gave no figures for '{request}'. {answer}".strip())
        return answer

    def _stop(self) -> None:
        if self._jvm is not None:
            self._jvm.kill()
            self._jvm.wait()
        self._scratch.close()
        self._jvm, self._warmed = None, ""
