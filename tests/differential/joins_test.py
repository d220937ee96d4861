"""Random chains of joins give DuckDB's rows."""

import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb

from engines import BUILD

SEED = int(os.environ.get("DQUOB_SEED", "1"))
QUERIES = int(os.environ.get("DQUOB_JOINS", "150"))
TABLES = "abcd"
KINDS = ["", "LEFT", "RIGHT", "FULL", "FULL", "SEMI", "ANTI"]
SCHEMA = "table T { id: long; t: long; k: long = null; v: long = null; } root_type T;"

Row = dict[str, int | None]


def make_rows(dice: random.Random) -> list[Row]:
    times = sorted(dice.choices(range(30), k=16))
    values = [None, 0, 1, 1, 2, 3]
    return [
        {"id": i, "t": t, "k": dice.choice(values), "v": dice.choice(values)}
        for i, t in enumerate(times)
    ]


def make_condition(dice: random.Random, own: str, visible: list[str]) -> str:
    x, y = dice.choice(visible), dice.choice(visible)
    ties = [
        f"{x}.k = {own}.k",
        f"{x}.t = {own}.t",
        f"abs({x}.t - {own}.t) <= 2",
        f"{own}.t BETWEEN {x}.t AND {x}.t + 2 * {x}.v",
        f"{x}.t BETWEEN {own}.t AND {own}.t + {own}.v",
    ]
    others = [
        f"{own}.k < 2",
        f"{y}.k > 0",
        f"{y}.v <> {own}.v",
        f"{y}.v IS NULL",
        f"{y}.k = {own}.k",
    ]
    return " AND ".join([dice.choice(ties), *dice.sample(others, dice.choice([0, 0, 1, 2]))])


def make_query(dice: random.Random) -> str:
    shared = dice.choice([[], [], ["k"], ["t"], ["k", "t"]])
    visible, joins = ["a"], ""
    for own in TABLES[1 : dice.randint(2, 4)]:
        kind = dice.choice(KINDS)
        how = (
            f"USING ({', '.join(shared)})" if shared else "ON " + make_condition(dice, own, visible)
        )
        joins += f" {kind} JOIN {own} {how}"
        if kind not in ("SEMI", "ANTI"):
            visible.append(own)
    value = dice.choice([*shared, *(f"{name}.{field}" for name in visible for field in "kv")])
    where = dice.choice(["TRUE", "TRUE", f"{value} > 0", f"{value} IS NULL"])
    columns = ", ".join([*shared, *(f"{name}.id" for name in visible)])
    return f"SELECT {columns} FROM a{joins} WHERE {where}"


class JoinsTest(unittest.TestCase):
    def test_chains_of_joins(self) -> None:
        dice = random.Random(SEED)
        folder = tempfile.TemporaryDirectory(prefix="dquob")
        self.addCleanup(folder.cleanup)
        Path(folder.name, "t.fbs").write_text(SCHEMA)
        db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        for name in TABLES:
            rows = make_rows(dice)
            Path(folder.name, f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
            db.execute(f"CREATE TABLE {name} (id BIGINT, t BIGINT, k BIGINT, v BIGINT)")
            db.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?)", [[*r.values()] for r in rows])

        compared = 0
        for _ in range(QUERIES):
            sql = make_query(dice)
            command = [str(BUILD / "cli/dquob"), "run", "-e", sql]
            for name in TABLES[: sql.count("JOIN") + 1]:
                command += [
                    f"{name}={name}.jsonl",
                    "--time",
                    f"{name}=t",
                    "--schema",
                    f"{name}=t.fbs",
                ]
            done = subprocess.run(
                command, cwd=folder.name, capture_output=True, encoding="utf-8", check=False
            )
            with self.subTest(sql):
                self.assertEqual(done.returncode, 0, done.stderr)
                ours = [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]
                self.assertCountEqual(ours, db.execute(sql).fetchall())
                compared += len(ours)
        self.assertGreater(compared, 10 * QUERIES)
