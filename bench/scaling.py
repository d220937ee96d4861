"""Runs `dquob run` on inputs of one size and of ten times that, and compares what they cost.

    python3 bench/scaling.py build/cli/dquob [--scale X] [SHAPE...]

It fails if a run does, or if ten times the input takes over thirty times the processor time or the
memory. What an empty run costs is taken off first.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

MOST_GROWTH = 30
# Smaller differences are noise.
LEAST_SECONDS = 0.02
LEAST_MIB = 2.0


@dataclass
class Job:
    sql: str
    rows: list[dict[str, object]] = field(default_factory=lambda: [{"x": 1, "s": "a"}])
    schema: str = ""


def series(count: int, separator: str, pattern: str) -> str:
    return separator.join(pattern.format(i=i, next=i + 1) for i in range(count))


def wide(count: int, sql: str) -> Job:
    fields = series(count, " ", "f{i}: int;")
    return Job(sql, [{f"f{i}": i for i in range(count)}], f"table T {{ {fields} }} root_type T;")


def many_types(count: int) -> Job:
    tables = series(count, " ", "table T{i} {{ x: int; }}")
    fields = series(count, " ", "f{i}: T{i};")
    return Job(
        "SELECT * FROM t", [{"f0": {"x": 1}}], f"{tables} table T {{ {fields} }} root_type T;"
    )


def deep(count: int) -> Job:
    """Each type is near the root, and is also a link in one long chain."""
    tables = series(count, " ", "table T{i} {{ x: int; link: T{next}; }}")
    fields = series(count, " ", "f{i}: T{i};")
    schema = f"{tables} table T{count} {{ x: int; }} table T {{ {fields} }} root_type T;"
    return Job("SELECT f0, f0.link.x FROM t", [{"f0": {"x": 1}}], schema)


def big_enum(count: int) -> Job:
    names = series(count, ", ", "'V{i}'")
    schema = f"enum E: int {{ {series(count, ', ', 'V{i}')} }} table T {{ e: E; }} root_type T;"
    return Job(f"SELECT * FROM t WHERE e IN ({names})", [{"e": "V1"}], schema)


def views_on_views(count: int, columns: str) -> Job:
    views = series(count, "; ", f"CREATE VIEW v{{next}} AS SELECT {columns} FROM v{{i}}")
    return Job(f"CREATE VIEW v0 AS SELECT * FROM t; {views}; SELECT * FROM v{count}")


def like(operator: str, pattern: str, text: str) -> Job:
    return Job(f"SELECT s {operator} '{pattern}' AS found FROM t", [{"s": text}])


def array(count: int) -> Job:
    sql = "SELECT array_sum(v * 2 + 1) AS total, array_max(v[v > 3]) AS most FROM t"
    return Job(sql, [{"v": list(range(count))}], "table T { v: [float]; } root_type T;")


def where(condition: str) -> Job:
    return Job(f"SELECT * FROM t WHERE {condition}")


def select(count: int, column: str, rest: str = "") -> Job:
    return Job(f"SELECT {series(count, ', ', column)} FROM t {rest}")


# For each: the smaller size, and the job of a size.
SHAPES: dict[str, tuple[int, Callable[[int], Job]]] = {
    "in-numbers": (20_000, lambda n: where(f"x IN ({series(n, ',', '{i}')})")),
    "in-texts": (20_000, lambda n: where("s IN (" + series(n, ",", "'k{i}'") + ")")),
    "or-chain": (5000, lambda n: where(series(n, " OR ", "x = {i}"))),
    "or-of-ands": (3000, lambda n: where(series(n, " OR ", "(x > {i} AND s = 'k{i}')"))),
    "and-chain": (5000, lambda n: where(series(n, " AND ", "x + 1 <> {i}"))),
    "case": (5000, lambda n: select(1, f"CASE {series(n, ' ', 'WHEN x = {i} THEN {i}')} END AS c")),
    "columns": (700, lambda n: select(n, "x + {i} AS c{i}")),
    "unnamed-columns": (700, lambda n: select(n, "x + {i}")),
    "aggregates": (700, lambda n: select(n, "sum(x + {i}) AS c{i}", "GROUP BY s")),
    "keys": (700, lambda n: select(n, "x + {i} AS c{i}", "GROUP BY " + series(n, ",", "x + {i}"))),
    "union-all": (1000, lambda n: Job(series(n, " UNION ALL ", "SELECT x FROM t WHERE x > {i}"))),
    "join-terms": (
        2000,
        lambda n: Job("SELECT a.x FROM t a, t b WHERE " + series(n, " AND ", "a.x + {i} > b.x")),
    ),
    "statements": (
        1000,
        lambda n: Job(series(n, "; ", "CREATE VIEW v{i} AS SELECT x FROM t WHERE x > {i}")),
    ),
    "switches": (
        1000,
        lambda n: Job(
            series(n, "; ", "CREATE RULE r{i} IF SELECT x FROM t THEN ENABLE RULE r{next}")
            + f"; CREATE RULE r{n} IF SELECT x FROM t"
        ),
    ),
    "views-on-views": (1000, lambda n: views_on_views(n, "x + 1 AS x")),
    "plain-views-on-views": (1000, lambda n: views_on_views(n, "*")),
    "wide-schema": (1500, lambda n: wide(n, "SELECT *, 1 AS one FROM t")),
    "wide-schema-by-name": (1500, lambda n: wide(n, f"SELECT {series(n, ',', 'f{i}')} FROM t")),
    "many-types": (1500, many_types),
    "deep-schema": (1500, deep),
    "big-enum": (5000, big_enum),
    "like-parts": (50_000, lambda n: like("LIKE", "%a" * n + "%b%", "a" * 2 * n)),
    "like-wildcards": (200_000, lambda n: like("LIKE", "%" + "a_" * 100 + "b%", "a" * n)),
    "ilike": (20_000, lambda n: like("ILIKE", "%" + "a" * (n // 10) + "b%", "A" * n)),
    "array": (200_000, array),
}


def cost(tool: str, job: Job) -> tuple[float, float]:
    """The processor's seconds, and the peak of memory in MiB."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "q.sql").write_text(job.sql)
        (folder / "t.fbs").write_text(job.schema)
        (folder / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in job.rows))
        schema = ["--schema", f"t={folder / 't.fbs'}"] if job.schema else []
        command = [tool, "run", f"t={folder / 't.jsonl'}", *schema, "-f", str(folder / "q.sql")]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise ChildProcessError(f"the tool ended with {child.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool")
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    arguments = parser.parse_intermixed_args()
    base_seconds, base_mib = cost(arguments.tool, where("x = 1"))
    passed = True
    for name in arguments.shapes:
        size, make = SHAPES[name]
        size = int(size * arguments.scale)
        try:
            small, large = (cost(arguments.tool, make(n)) for n in (size, 10 * size))
        except ChildProcessError as error:
            print(f"{name}: {error}", flush=True)
            passed = False
            continue
        time = (large[0] - base_seconds) / max(small[0] - base_seconds, LEAST_SECONDS)
        memory = (large[1] - base_mib) / max(small[1] - base_mib, LEAST_MIB)
        fits = max(time, memory) <= MOST_GROWTH
        passed = passed and fits
        print(
            f"{name:21}{10 * size:>9}{large[0]:7.2f} s {time:5.1f}x"
            + f"{large[1]:6.0f} MiB {memory:5.1f}x"
            + ("" if fits else "  grows too fast"),
            flush=True,
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
