"""One value on which the engines disagree."""

import re
from dataclasses import dataclass


@dataclass
class Difference:
    sql: str
    rows: list  # Those that the value was computed from.
    ours: object
    theirs: object
    type_name: str  # DuckDB's.

    def columns(self):
        return re.findall(r"\b[a-z][123]\b", self.sql)

    def kinds(self):
        return {name[0] for name in self.columns()}

    def inputs(self):
        return [row[name] for row in self.rows for name in self.columns()]

    def has(self, pattern):
        return re.search(pattern, self.sql) is not None

    def __str__(self):
        return f"{self.sql} of {self.inputs()} is {self.ours!r}, not {self.theirs!r}"
