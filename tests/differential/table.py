"""A table that holds the edge values of every type, in seeded combinations."""

import random
import struct
from dataclasses import dataclass

INF, NAN = float("inf"), float("nan")


def to_float32(x):
    return struct.unpack("f", struct.pack("f", x))[0]


@dataclass(frozen=True)
class Kind:
    """A type as each engine declares it. Its columns are its key with 1, 2 and 3 after it."""

    fbs: str
    sql: str
    values: list


# fmt: off
KINDS = {
    "b": Kind("bool = null", "BOOLEAN", [True, False]),
    # Positions, lengths and counts.
    "n": Kind("short = null", "BIGINT", [0, 1, -1, 2, -2, 3, 5, -7, 12, 28, 31, 63, 64, 400]),
    "i": Kind("long = null", "BIGINT", [
        0, 1, -1, 2, -3, 127, 128, -129, 255, 65536, 2**31 - 1, 2**31, -(2**31), 1700000000,
        1700000000123, 2**53 + 1, 2**63 - 1, -(2**63), -(2**63) + 1]),
    "u": Kind("ulong = null", "UBIGINT", [
        0, 1, 2, 255, 2**32, 1700000000123, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1]),
    "f": Kind("float = null", "FLOAT", [to_float32(x) for x in (
        0.0, -0.0, 1.0, -1.5, 0.1, 2.5, 16777216.0, 1e-40, 3.4e38, -3.4e38, INF, -INF, NAN)]),
    "x": Kind("double = null", "DOUBLE", [
        0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 1e-7, 123456.789, 1e15, 1e21,
        1700000000.25, 2.0**53, 2.0**63, -(2.0**63), 5e-324, 1.7e308, -1.7e308, INF, -INF, NAN]),
    "s": Kind("string", "VARCHAR", [
        "", " ", "a", "A", "ab", "abc", "a,b,,c", ",", " pad ", "%", "a%", "_b_", "it's", "é",
        "Ünïcödé", "日本語", "😀x", "a\\b", "\ttab"]),
    # Text that spells a value of another type, or nearly does.
    "w": Kind("string", "VARCHAR", [
        "", "0", "1", "-1", "+7", " 42 ", "007", "1.5", "2.5", "-2.5", ".5", "5.", "1e3", "1e400",
        "1_000", "0x1F", "0b11", "300", "9223372036854775807", "9223372036854775808",
        "-9223372036854775808", "18446744073709551615", "9007199254740993.0", "-0.2", "nan", "inf",
        "-Infinity", "true", "F", "yes", "on", "abc", "12abc", "2024-02-29", "2023-02-29",
        "2024-1-5", "2024/01/05", "2024-01-05 06:07", "2024-01-05T06:07:08.25", "1500-01-01",
        "2024-01-05 06:07:08Z", "2024-01-05 23:30:00-05:00", "2024-01-05 24:00:00", "18:00:00",
        "-01:30:00.5", "100:00:00", "1:30", "00:61:00", "1 day 02:03:04", "90 minutes", "1.5 hours",
        "2 weeks", "-1 day 6 hours", "1h30m", "3M", "1 month", "2 days ago"]),
    "t": Kind("long = null (timestamp)", "TIMESTAMP", [
        "1970-01-01 00:00:00", "1969-12-31 23:59:59.999999", "1969-07-20 20:17:40.5",
        "1700-03-01 00:00:00", "1900-02-28 12:00:00", "1999-12-31 23:59:59", "2000-01-01 00:00:00",
        "2000-02-29 01:02:03.004", "2021-01-03 12:34:56.789012", "2024-12-30 00:00:00.1",
        "2038-01-19 03:14:08", "2261-12-31 23:59:59"]),
    "d": Kind("long = null (timestamp, date)", "DATE", [
        "1970-01-01", "1969-12-31", "1700-03-01", "1900-02-28", "2000-01-01", "2000-02-29",
        "2021-01-03", "2024-03-01", "2024-12-30", "2261-12-31"]),
    # Microseconds, of which the queries make durations.
    "p": Kind("long = null", "BIGINT", [
        0, 1, -1, 1500, 10**6, -(10**6) - 1, 90 * 60 * 10**6, 86400 * 10**6, -36 * 3600 * 10**6,
        7 * 86400 * 10**6]),
    # JSON, or nearly.
    "j": Kind("string", "VARCHAR", [
        "", "null", " true ", "-0", '"x"', "[]", "{}", '{"a": null}', '{"a": 1, "a": 2}',
        '{"a": "\\u00e9\\n\\/\\"\\u001f\\ud83d\\ude00", "a b": [false]}', '{"0": 5}',
        '{"a": [1.50, 1e3, {"b": {"é": []}}]}', '{"a": [1e21, 1E20, 1e-7, 0.000001, -0.0, 1e400]}',
        "[18446744073709551615, 123456789012345678901234567890, 0.1234567890123456789, -12.5e-1]",
        '{"a": 1', '{"a": 1} x', '1, "a": 2', '{"a": 01}', '{"a": 1.}', "{a: 1}", '{"a": tru}',
        '{"a": [1, 2,]}', '{"a": NaN}', '1} {"a": 2', '[[1, 2], {"a": 3},\n"x"]']),
}
# fmt: on

COLUMNS = {f"{key}{i}": kind for key, kind in KINDS.items() for i in (1, 2, 3)}


def make_rows(seed, count):
    """Each column has NULL and each of its values, once before any comes again. `g` is a group."""
    rng = random.Random(seed)
    rows = [{"id": i, "g": rng.randrange(count // 3)} for i in range(count)]
    for name, kind in COLUMNS.items():
        waiting = []
        for row in rows:
            waiting = waiting or rng.sample([None, *kind.values], len(kind.values) + 1)
            row[name] = waiting.pop()
    return rows
