"""dquob gives DuckDB's answer, refuses the query, or differs in a way that the manual lists."""

import math
import os
import re
import tempfile
import unittest
from pathlib import Path

import questions
from deliberate import DELIBERATE
from difference import Difference
from engines import Dquob, DuckDB, from_json
from table import make_rows

SEED = int(os.environ.get("DQUOB_SEED", "1"))
ROWS = 360
MANUAL = Path(__file__).resolve().parents[2] / "docs/duckdb.md"


def agree(ours, theirs, type_name):
    if type(ours) is not type(theirs):
        return False
    if not isinstance(ours, float):
        return ours == theirs
    if math.isnan(ours) or math.isnan(theirs):
        return math.isnan(ours) and math.isnan(theirs)
    # The shortest text of a float is not the same number, and libraries round differently.
    if type_name == "FLOAT":
        return math.isclose(ours, theirs, rel_tol=2e-7, abs_tol=1e-45)
    return math.isclose(ours, theirs, rel_tol=1e-14)


class DifferentialTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="dquob")
        cls.addClassCleanup(folder.cleanup)
        cls.table = make_rows(SEED, ROWS)
        cls.dquob = Dquob(Path(folder.name), cls.table)
        cls.duckdb = DuckDB(cls.table)

    def check(self, differences):
        """Fails with one example for each expression that differs for no listed reason."""
        unlisted = {}
        for difference in differences:
            if not any(explains(difference) for explains in DELIBERATE.values()):
                unlisted.setdefault(difference.sql, str(difference))
        if unlisted:
            self.fail(f"with seed {SEED}:\n" + "\n".join(unlisted.values()))

    def compare(self, forms, groups, tail=""):
        """The differences in the results, each of which is computed from one of `groups`."""
        for start in range(0, len(forms), 10):
            batch = {form: list(questions.expand(form)) for form in forms[start : start + 10]}
            types = {e: self.duckdb.type_of(e, tail) for each in batch.values() for e in each}
            ours = self.dquob.columns([e for e in types if types[e]], tail)
            for form, expressions in batch.items():
                self.assertTrue(ours.keys() & expressions, f"one engine refuses all of {form}")
            theirs = self.duckdb.columns({e: types[e] for e in ours}, tail)
            for sql, values in ours.items():
                for rows, printed, wanted in zip(groups, values, theirs[sql], strict=True):
                    value = from_json(printed, types[sql])
                    if not agree(value, wanted, types[sql]):
                        yield Difference(sql, rows, value, wanted, types[sql])

    def test_expressions(self):
        self.check(self.compare(questions.SCALARS, [[row] for row in self.table]))

    def test_aggregates(self):
        keys = sorted({row["g"] for row in self.table})
        groups = [[row for row in self.table if row["g"] == key] for key in keys]
        self.check(self.compare(questions.AGGREGATES, groups, "GROUP BY g"))

    def test_keys_make_the_same_groups_in_the_same_order(self):
        for key in (key for form in questions.KEYS for key in questions.expand(form)):
            with self.subTest(key):
                sql = f"SELECT min(id), count(*) FROM t GROUP BY {key}"
                self.assertEqual(self.dquob.rows(sql), self.duckdb.rows(f"{sql} ORDER BY {key}"))

    def test_filters(self):
        terms = [term for form in questions.FILTERS for term in questions.expand(form)]
        selects = (f"SELECT {i} AS term, id FROM t WHERE {term}" for i, term in enumerate(terms))
        sql = " UNION ALL ".join(selects)
        ours, theirs = ({*map(tuple, engine.rows(sql))} for engine in (self.dquob, self.duckdb))
        self.assertGreater(len(ours & theirs), len(terms))
        self.check(
            Difference(terms[i], [self.table[row]], (i, row) in ours, (i, row) in theirs, "BOOLEAN")
            for i, row in sorted(ours ^ theirs)
        )

    def test_no_function_of_duckdb_is_taken_for_a_misspelling(self):
        listed = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type IN "
        names = self.duckdb.rows(listed + "('scalar', 'aggregate', 'macro')")
        names = [name for (name,) in names if re.fullmatch(r"[a-z]\w*", name)]
        self.assertIn("lag", names)
        said = {name: self.dquob.run(f"SELECT {name}(x1) FROM t").stderr for name in names}
        unexplained = r"did you mean|there is no function '\w+'\n"
        self.assertEqual([name for name in names if re.search(unexplained, said[name])], [])

    def test_the_manual_lists_each_deliberate_difference_once(self):
        table = MANUAL.read_text(encoding="utf-8").split("\n## ")[1]
        cases = re.findall(r"^\| (.+?) \|", table, re.MULTILINE)[2:]
        self.assertEqual(cases, list(DELIBERATE))
