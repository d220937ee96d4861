"""Random window functions, aggregates and subqueries over disordered events give DuckDB's rows."""

import json
import math
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb

from engines import BUILD

SEED = int(os.environ.get("DQUOB_SEED", "1"))
QUERIES = int(os.environ.get("DQUOB_ANALYTICS", "250"))
SCHEMA = """table T { id: long; t: long; s: long; k: long = null; v: long = null; x: double = null;
  w: string; } root_type T;"""

# These give the same whatever the order of their rows.
AGGREGATES = [
    *(
        f"{name}(v)"
        for name in ("sum", "avg", "min", "max", "count", "median", "stddev", "var_pop")
    ),
    *(f"{name}(x)" for name in ("sum", "min", "stddev_pop", "var_samp")),
    "count(*)",
    "count(DISTINCT v)",
    "count(DISTINCT w)",
    "sum(DISTINCT v)",
    "max(w)",
    "median(w)",
    "count(*) FILTER (WHERE v > 1)",
    "avg(x) FILTER (WHERE w < 'c')",
    "bool_and(v > 0)",
    "bool_or(v > 3)",
    "quantile_cont(x, 0.3)",
    "quantile_disc(v, 0.7)",
    "arg_max(w, id)",
    "arg_min(v, id)",
    "covar_pop(x, v)",
    "covar_samp(v, id)",
    "string_agg(w, '-' ORDER BY id DESC)",
]
IN_GROUPS = [
    "corr(x, id)",
    "count_if(v > 2)",
    "first(w ORDER BY id DESC)",
    "last(v ORDER BY x NULLS FIRST, id)",
    "list(id ORDER BY w DESC, id)",
    "string_agg(DISTINCT w ORDER BY w)",
]
RANKS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]
POSITIONS = [
    "row_number()",
    "ntile(3)",
    "lag(v)",
    "lead(w, 2)",
    "lag(x, 3, -1)",
    "lag(v IGNORE NULLS)",
]
ENDS = [
    "first_value(v)",
    "last_value(w)",
    "last_value(v IGNORE NULLS)",
    "first_value(x IGNORE NULLS)",
]
EDGES = ["UNBOUNDED PRECEDING", "4 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING",
         "3 FOLLOWING", "UNBOUNDED FOLLOWING"]  # fmt: skip


def make_rows(dice):
    return [
        {
            "id": i,
            "t": 100 + i // 2 - dice.randrange(5),
            "s": i // 12,
            "k": dice.choice([None, 0, 1, 1, 2]),
            "v": dice.choice([None, 0, 1, 2, 3, 4, 5]),
            "x": dice.choice([None, *(dice.randrange(40) / 4 for _ in range(5))]),
            "w": dice.choice([None, "", "a", "ab", "b", "c", "d"]),
        }
        for i in range(80)
    ]


def make_frame(dice, unit):
    start = dice.randrange(len(EDGES) - 1)
    return f" {unit} BETWEEN {EDGES[start]} AND {EDGES[dice.randrange(max(start, 1), len(EDGES))]}"


def make_call(dice):
    """The call as dquob and as DuckDB have it: there the order of publication has to be named."""
    keys = dice.choice(["", "PARTITION BY k", "PARTITION BY s", "PARTITION BY s, w"])
    key = dice.choice(["t", "t", "t", "t DESC", "v", "x DESC NULLS FIRST", "s"])
    kind = dice.randrange(5)
    if kind == 0:
        same = f"{dice.choice(RANKS)} OVER ({keys} ORDER BY {key})"
    elif kind == 1:
        frame = dice.choice(["", make_frame(dice, "RANGE"), make_frame(dice, "RANGE")])
        same = f"{dice.choice(AGGREGATES)} OVER ({keys} ORDER BY {key}{frame})"
    else:
        call = dice.choice(POSITIONS if kind == 2 else AGGREGATES + ENDS * 3)
        frame = "" if kind == 2 else make_frame(dice, "ROWS")
        if dice.random() < 0.3:
            return f"{call} OVER ({keys}{frame})", f"{call} OVER ({keys} ORDER BY id{frame})"
        same = f"{call} OVER ({keys} ORDER BY {key}, id{frame})"
    return same, same


def make_windows(dice):
    calls = [make_call(dice) for _ in range(dice.randint(1, 3))]
    # Only one window may wait for later rows in the order of publication.
    calls = calls[:1] + [call for call in calls[1:] if call[0] == call[1]]
    return tuple(f"SELECT id, {', '.join(c[side] for c in calls)} FROM a" for side in (0, 1))


def make_groups(dice):
    keys = dice.choice(["", "k, ", "s, ", "w, s, ", "t, "])
    calls = ", ".join(dice.sample(AGGREGATES + IN_GROUPS, 4))
    sql = f"SELECT {keys}{calls} FROM a WHERE id % 7 > 0 GROUP BY ALL"
    return sql, sql


def make_nested(dice):
    n, rank = dice.randint(1, 4), dice.choice(["row_number()", "rank()", "dense_rank()"])
    ties = ", id" if rank == "row_number()" else ""
    sql = dice.choice(
        [
            f"SELECT id, {rank} OVER (PARTITION BY s ORDER BY v DESC{ties}) AS r FROM a "
            f"QUALIFY r <= {n}",
            f"SELECT id FROM a QUALIFY {rank} OVER (PARTITION BY k ORDER BY w{ties}) = {n} "
            "AND v > 0",
            "SELECT s, k, sum(v) AS n FROM a GROUP BY s, k "
            f"QUALIFY rank() OVER (PARTITION BY s ORDER BY n) < {n}",
            "SELECT s, sum(v) - lag(sum(v)) OVER (ORDER BY s), sum(count(*)) OVER (ORDER BY s) "
            "FROM a GROUP BY s",
            f"SELECT id, x FROM a ORDER BY x DESC NULLS FIRST, 1 LIMIT {3 * n} OFFSET {n}",
            f"SELECT w FROM a UNION ALL SELECT w || 'x' FROM a ORDER BY w LIMIT {20 * n}",
            f"SELECT DISTINCT s, v % {n}, w FROM a",
            f"SELECT k, count(*) FROM (SELECT DISTINCT k, v FROM a) WHERE v < {n} GROUP BY k",
            f"WITH c AS (SELECT s, k, count(*) AS n FROM a WHERE v <> {n} GROUP BY s, k), "
            "m AS (SELECT s, max(n) AS most FROM c GROUP BY s) "
            "SELECT c.s, k FROM c JOIN m ON c.s = m.s AND n = most",
            f"SELECT id, unnest([v, k, {n}]) FROM a WHERE v > 2 AND k > 0",
        ]
    )
    return sql, sql


def plain(value):
    if isinstance(value, list):
        return tuple(map(plain, value))
    if isinstance(value, float) or value == "NaN":
        return "NaN" if math.isnan(float(value)) else round(value + 1e-10, 7) + 0.0
    return value


class AnalyticsTest(unittest.TestCase):
    def test_random_queries(self):
        dice = random.Random(SEED)
        folder = tempfile.TemporaryDirectory(prefix="dquob")
        self.addCleanup(folder.cleanup)
        rows = make_rows(dice)
        Path(folder.name, "t.fbs").write_text(SCHEMA)
        Path(folder.name, "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
        db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        db.execute("CREATE TABLE a (id INT8, t INT8, s INT8, k INT8, v INT8, x DOUBLE, w TEXT)")
        db.executemany("INSERT INTO a VALUES (?, ?, ?, ?, ?, ?, ?)", [[*r.values()] for r in rows])

        compared = 0
        for _ in range(QUERIES):
            sql, reference = dice.choice([make_windows] * 3 + [make_groups, make_nested])(dice)
            command = [str(BUILD / "cli/dquob"), "run", "a=a.jsonl", "--schema", "t.fbs", "-e", sql]
            command += ["--time", "t", "--step", "s"]
            done = subprocess.run(
                command, cwd=folder.name, capture_output=True, encoding="utf-8", check=False
            )
            with self.subTest(sql):
                self.assertEqual(done.returncode, 0, done.stderr)
                ours = [plain([*json.loads(line).values()]) for line in done.stdout.splitlines()]
                theirs = [plain([*row]) for row in db.execute(reference).fetchall()]
                (self.assertEqual if "LIMIT" in sql else self.assertCountEqual)(ours, theirs)
                compared += len(ours)
        self.assertGreater(compared, 30 * QUERIES)
