"""Nexmark's 23 queries, beside Flink."""

import os

import table
from model import Case, Exhibit, Group, Measure, Metric, Ratio, Side, at_least
from nexmark.engines import Flink, run_dquob
from nexmark.generator import Stream
from nexmark.queries import FOLDER, QUERIES, Query

PROCESSOR_RATE = Metric("events_per_processor_s", "events/s", more_is_better=True)
# A side's length is that of its stream, in the events' own time.
SECONDS = int(os.environ.get("NEXMARK_EVENTS", "1000000")) / Stream.rate
RUNS_APART = 3  # Of a side that is in no ratio.

DQUOB = Side(("dquob",), driver=run_dquob)
FLINK = Side(("flink",), driver=Flink())


def case(query: Query) -> Case:
    note = f" (Flink emits updates, and dquob results {query.when})" if query.when else ""
    return Case(
        DQUOB.given({"query": query.number}),
        [FLINK.given({"query": query.number})],
        query.name + note,
        agreed=("events", "results", "checksum"),
    )


CASES = [case(query) for query in QUERIES if query.in_flink]


def queries(measure: Measure) -> Exhibit:
    rows = [["Query", "Asks for", "Events", "Rate", "No workers", "Peak", "Bounded", "Holds"]]
    for query in QUERIES:
        side = DQUOB.given({"query": query.number})
        usual = measure(side, SECONDS, RUNS_APART)
        alone = measure(side.given({"workers": 0}), SECONDS, RUNS_APART)
        rows.append(
            [
                f"[{query.name}](../bench/nexmark/{query.file.name})",
                query.asks,
                table.short(usual["events"]),
                table.short(usual[PROCESSOR_RATE.key]),
                table.short(alone[PROCESSOR_RATE.key]),
                f"{alone['peak_bytes'] / 2**20:.0f} MiB",
                "yes" if query.is_bounded else "no",
                query.holds,
            ]
        )
    return Exhibit(rows)


def jvm(measure: Measure) -> Exhibit:
    last = measure(CASES[-1].over[0], SECONDS, 1)
    start, total = last["jvm_start_s"], last["jvm_total_s"]
    return Exhibit(
        [
            ["The JVM's processor time", "Its start and first job"],
            [f"{total:.0f} s", f"{start:.0f} s ({start / total:.0%})"],
        ]
    )


GROUP = Group(
    "nexmark",
    ratios=[
        Ratio("nexmark_vs_flink", PROCESSOR_RATE, at_least(10), CASES, SECONDS, is_mean=True),
        Ratio("nexmark_worst_vs_flink", PROCESSOR_RATE, at_least(2), CASES, SECONDS),
    ],
    exhibits={"queries": queries, "jvm": jvm},
    prepare=FOLDER / "prepare",
)
