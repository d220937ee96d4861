"""Recognises the differences that docs/duckdb.md lists, by the first cell of each of its rows."""

import math
import re
import statistics
from fractions import Fraction

COMPARES = r" (=|<>|<|<=|>|>=|BETWEEN|IN) "


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def is_infinite_or_nan(value):
    return isinstance(value, float) and not math.isfinite(value)


def integer_overflows(d):
    if d.ours is not None or type(d.theirs) is not int:
        return False
    unsigned = d.kinds() == {"u"} and not d.has(" - ")
    return not (0 <= d.theirs < 2**64 if unsigned else -(2**63) <= d.theirs < 2**63)


def has_no_real_result(d):
    divides_by_zero = d.has(" [/%] ") and d.inputs()[1] == 0
    # An infinity that was given is passed on, unless the function is not defined there.
    passed_on = any(map(is_nan, d.inputs())) or (
        any(map(is_infinite_or_nan, d.inputs())) and not is_nan(d.theirs)
    )
    return d.ours is None and is_infinite_or_nan(d.theirs) and (divides_by_zero or not passed_on)


def is_out_of_the_years(d):
    year = re.match(r"(\d+)-\d\d-\d\d( \(BC\))?", str(d.theirs))
    return d.ours is None and year and (year[2] or not 1678 <= int(year[1]) <= 2261)


def compares_nan(d):
    return d.has(COMPARES + "|WHEN|nullif") and any(map(is_nan, d.inputs()))


def compares_exactly(d):
    if not d.has(COMPARES) or not d.kinds() & set("fx"):
        return False
    operands = [*d.inputs(), *map(int, re.findall(r"\d{16,}", d.sql))]
    if {type(x) for x in operands} != {int, float}:
        return False
    return math.isclose(*operands, rel_tol=2**-23 if "f" in d.kinds() else 2**-52)


def keeps_nanoseconds(d):
    is_time = d.type_name.startswith(("TIMESTAMP", "INTERVAL"))
    divides = d.has(r"avg\(| / |to_seconds\(x")
    if not is_time or not divides or None in (d.ours, d.theirs):
        return False
    # DuckDB divides an interval's days and microseconds apart, and rounds both.
    return abs(d.ours - d.theirs) <= 1000 * (len(d.rows) + 1)


def spells_a_duration(d):
    return (
        "p" in d.kinds()
        and isinstance(d.ours, str)
        and d.has(r"\|\||concat|VARCHAR")
        and (d.kinds() <= set("ps"))
    )


def casts_text(d, *texts):
    return d.has(r"CAST\(w1|strptime") and d.inputs()[0] in texts


def spells_a_number(d):
    return casts_text(d, "1_000", "0b11", "0x1F") and not d.has("INTERVAL")


def rounds_to_unsigned_zero(d):
    return d.has(r"AS U\w+\)") and d.ours == 0 and -1 < float(d.inputs()[0]) < 0


def rounds_to_tens(d):
    if not d.has(r"(round|trunc)\(.*, ") or (d.inputs()[1] or 0) >= 0:
        return False
    return is_infinite_or_nan(d.inputs()[0]) or abs(d.inputs()[0]) >= 2**63 - 1


def sums_exactly(d):
    if not d.has(r"^(sum|avg|stddev)\(") or type(d.ours) is not float:
        return False
    values = [Fraction(x) for x in d.inputs() if x is not None and math.isfinite(x)]
    exact = {"sum": sum, "avg": statistics.mean, "stddev": statistics.stdev}[d.sql.split("(")[0]]
    return math.isclose(d.ours, exact(values), rel_tol=1e-14, abs_tol=1e-300)


def is_no_fixed_duration(d):
    if not d.has("w1 AS INTERVAL") or d.ours is not None:
        return False
    return re.fullmatch(r"[-+. \d]+M?|.*(month|ago)", d.inputs()[0])


def reads_a_time(d):
    odd = ("inf", "-Infinity", "2024-01-05 24:00:00", "2024-01-05 23:30:00-05:00")
    return d.has("AS (DATE|TIMESTAMP)") and casts_text(d, *odd)


def formats_a_real(d):
    if not d.has(r"^(format|printf)\(.*, [fx]1") or None in (d.ours, d.theirs):
        return False
    (x,) = d.inputs()
    if not math.isfinite(x):
        return d.ours.strip("< >") == d.theirs.strip("< 0>")
    same = float(d.ours.strip("<>").replace(",", "")) == float(
        d.theirs.strip("<>").replace(",", "")
    )
    return same and (abs(x) > 1e40 or d.has(r"#g|:\.3\}"))


def is_not_strict_json(d):
    return d.has("^json_") and d.ours is None and re.search(r",\]|(?i:nan|inf)", d.inputs()[0])


DELIBERATE = {
    "An integer, timestamp or duration that does not fit in 64 bits": integer_overflows,
    "A date before 1678 or after 2261": is_out_of_the_years,
    "Real overflow, division by zero, `acosh(0)`": has_no_real_result,
    "An unsigned difference below zero": lambda d: d.has("u1 - u2") and (d.ours or 0) < 0,
    "The least `long` modulo -1": lambda d: d.has("%|mod") and d.inputs() == [-(2**63), -1],
    "A comparison with NaN": compares_nan,
    "NaN cast to `BOOLEAN`": lambda d: d.has("AS BOOLEAN") and is_nan(d.inputs()[0]),
    "`log(-2, x)` where `x` is NaN": lambda d: d.has(r"^log\(.*, ") and is_nan(d.ours),
    "A large integer compared with a real": compares_exactly,
    "`round(x, -2)` of infinity, NaN or the largest integers": rounds_to_tens,
    "-0.4 cast to an unsigned type": rounds_to_unsigned_zero,
    "Text cast to a number": spells_a_number,
    "Text cast to a date or timestamp": reads_a_time,
    "Text cast to a duration": is_no_fixed_duration,
    "A sum, mean or deviation of numbers": sums_exactly,
    "A mean or quotient of times": keeps_nanoseconds,
    "A duration as text": spells_a_duration,
    "A date compared with `'2000-01-01 10:00'`": lambda d: d.has("d1 = '.* 10:00"),
    "A real in `format` or `printf`": formats_a_real,
    "JSON with a trailing comma, `NaN` or `Infinity`": is_not_strict_json,
}
