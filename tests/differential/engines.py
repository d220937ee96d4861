"""Asks dquob and DuckDB the same questions about the same rows."""

import json
import os
import re
import subprocess
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb

from table import COLUMNS

BUILD = Path(os.environ.get("DQUOB_BUILD") or Path(__file__).resolve().parents[2] / "build")


class Dquob:
    def __init__(self, folder, rows):
        self.folder = folder
        fields = "".join(f"{name}: {kind.fbs}; " for name, kind in COLUMNS.items())
        (folder / "t.fbs").write_text(f"table T {{ id: long; g: long; {fields}}} root_type T;")
        (folder / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def run(self, sql):
        (self.folder / "q.sql").write_text(sql, encoding="utf-8")
        command = [BUILD / "cli/dquob", "run", "t=t.jsonl", "--schema", "t.fbs", "-f", "q.sql"]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False
        )

    def rows(self, sql):
        done = self.run(sql)
        assert done.returncode == 0, done.stderr
        return [list(json.loads(line).values()) for line in done.stdout.split("\n")[:-1]]

    def columns(self, expressions, tail):
        """The values of each expression that is not refused."""
        expressions = list(expressions)
        while expressions:
            listed = ",\n".join(f"{text} AS c{i}" for i, text in enumerate(expressions))
            done = self.run(f"SELECT {listed} FROM t {tail}")
            if done.returncode == 0:
                rows = [json.loads(line).values() for line in done.stdout.split("\n")[:-1]]
                return dict(zip(expressions, zip(*rows, strict=True), strict=True))
            place = re.search(r"q\.sql:(\d+):", done.stderr)
            assert done.returncode == 2 and place, done.stderr
            del expressions[int(place[1]) - 1]
        return {}


class DuckDB:
    def __init__(self, rows):
        self.db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self.db.execute("SET TimeZone = 'UTC'")
        # It would lift a cast that several columns share out of their TRY.
        self.db.execute("SET disabled_optimizers = 'common_subexpressions'")
        columns = ", ".join(f"{name} {kind.sql}" for name, kind in COLUMNS.items())
        self.db.execute(f"CREATE TABLE t (id BIGINT, g BIGINT, {columns})")
        values = ", ".join(f"({', '.join(map(quoted, row.values()))})" for row in rows)
        self.db.execute(f"INSERT INTO t VALUES {values}")

    def rows(self, sql):
        return [list(row) for row in self.db.execute(sql).fetchall()]

    def type_of(self, expression, tail):
        """None if the expression is refused."""
        try:
            return str(self.db.sql(f"SELECT {expression} FROM t {tail}").types[0])
        except duckdb.BinderException:
            return None

    def columns(self, types, tail):
        """The values of each expression. A time is given in nanoseconds, and an error as None."""
        listed = []
        for text, type_name in types.items():
            value = text
            if is_time(type_name) or type_name == "INTERVAL":
                value = f"epoch_us({text})::HUGEINT * 1000"
            listed.append(value if tail else f"TRY({value})")
        order = "g" if tail else "id"
        rows = self.rows(f"SELECT {', '.join(listed)} FROM t {tail} ORDER BY {order}")
        rows = [[float(v) if isinstance(v, Decimal) else v for v in row] for row in rows]
        return dict(zip(types, zip(*rows, strict=True), strict=True))


def quoted(value):
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"


def is_time(type_name):
    return type_name.startswith(("TIMESTAMP", "DATE"))


def from_json(value, type_name):
    """What dquob printed, in the form that DuckDB.columns gives for that type."""
    if isinstance(value, str) and is_time(type_name) and value.endswith("Z"):
        whole, _, fraction = value[:-1].partition(".")
        seconds = (datetime.fromisoformat(whole) - datetime(1970, 1, 1)) // timedelta(seconds=1)
        return seconds * 10**9 + int(fraction.ljust(9, "0"))
    if isinstance(value, str) and type_name in ("FLOAT", "DOUBLE"):
        return float(value)
    return value
