"""What the two engines are asked.

`{ix}` stands for a column of each of those kinds in turn; see table.KINDS. Within one form, `{=}`
is another column of the same kind as the first. A brace of the SQL itself is doubled.
"""

import itertools
import re

SLOT = r"(?<!\{)\{([a-z=]+)\}"
NUMBER = "{iufx}"
ANY = "{biufxstdp}"
INTEGERS = ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "UINTEGER", "UBIGINT"]
REAL_FUNCTIONS = """sqrt cbrt exp ln log log2 log10 sin cos tan cot asin acos atan sinh cosh tanh
    asinh acosh atanh degrees radians isnan isinf isfinite"""
PARTS = """year isoyear quarter month week day dayofweek isodow dayofyear hour minute second
    millisecond microsecond epoch"""
UNITS = "microsecond millisecond second minute hour day week month quarter year decade century"


def each(form, words):
    words = words.split() if isinstance(words, str) else words
    return [form.replace("@", word) for word in words]


OPERATORS = [
    *each(f"{NUMBER} @ {NUMBER}", "+ - * / // % = <> < >="),
    *each("{iu} @ {=}", "& |"),
    *each("{iu} @ {n}", "<< >>"),
    *each("{bstdp} @ {=}", "= <> < >="),
    *each("{td} @ {td}", "= < -"),
    *each("{b} @ {b}", "AND OR"),
    *each("{b} IS @", ["TRUE", "NOT FALSE"]),
    *each("{s} @ {s}", ["LIKE", "NOT ILIKE"]),
    *["-{ifxp}", "~{iu}", "NOT {bi}", "xor({iu}, {=})", "{n} ^ {n}", "{b} = {n}"],
    *[f"{ANY} IS NULL", f"{ANY} IS DISTINCT FROM {{=}}", f"{ANY} || {{s}}"],
    *[f"{ANY} BETWEEN {{=}} AND {{=}}", f"{ANY} IN ({{=}}, {{=}})"],
    *[f"{NUMBER} IN (0, 1, 2)", f"{NUMBER} NOT IN (1, NULL)", "{s} IN ('a', '', 'é')"],
    *["{s} LIKE 'a%'", "{s} LIKE '%_b%'", "{s} LIKE 'a!%' ESCAPE '!'"],
]
CHOICES = [
    *each(f"@({ANY}, {{=}})", "coalesce nullif greatest least"),
    *each(f"@({NUMBER}, {NUMBER})", "coalesce greatest"),
    *each("@({td}, {td}) || ''", "coalesce least"),
    *[f"if({{b}}, {ANY}, {{=}})", f"CASE {ANY} WHEN {{=}} THEN 1 ELSE 0 END"],
    "coalesce({td}, '2001-02-03') || ''",
]
CASTS = [
    *each("CAST({biufxw} AS @)", [*INTEGERS, "BOOLEAN", "FLOAT", "DOUBLE"]),
    *each("CAST({tdw} AS @) || ''", "DATE TIMESTAMP"),
    *[f"CAST({ANY} AS VARCHAR)", "CAST({w} AS INTERVAL)"],
]
MATHS = [
    *each("@({nx})", REAL_FUNCTIONS),
    *each(f"@({NUMBER})", "abs sign floor ceil round trunc"),
    *each(f"@({NUMBER}, {{n}}::INT)", "round trunc"),
    *each("@({nx}, {nx})", "pow atan2 log"),
    *each("@({ni}, {ni})", "gcd lcm mod"),
    "bit_count({iu})",
]
TEXT = [
    *each("@({s})", "lower upper length strlen reverse trim ltrim rtrim ascii unicode"),
    *each("@({s}, {s})", "trim ltrim rtrim strpos contains starts_with ends_with"),
    *each("@({s}, {n})", "left right substring repeat"),
    *each("@({s}, {n}::INT, {s})", "lpad rpad"),
    *["substring({s}, {n}, {n})", "replace({s}, {s}, {s})", "split_part({s}, {s}, {n})"],
    *["split_part({s}, ',', {n})", "chr({n}::INT)", f"concat({ANY}, {{s}})"],
    "concat_ws({s}, {s}, {itd})",
]
PATTERNS = ["", "a", "^.", ".$", "b*", "(a)(x)?", r"(\w+),(\w*)", r"\pL+", "a|ab", r"\b", "(?i)Ü"]
PATHS = ["$", "$.a", "$.a[1]", "$.a[#-1].b", "$[0]", "$[-2]", '$."a b"', "a", "a b", "/a/0", "/0"]
PATTERN_FUNCTIONS = [
    *each("regexp_matches({s}, '@')", PATTERNS),
    *each("regexp_full_match({s}, '@')", PATTERNS),
    *each("regexp_extract({s}, '@')", PATTERNS),
    *each("regexp_extract({s}, '@', 2)", PATTERNS),
    *each(r"regexp_replace({s}, '@', '<\0\\>')", PATTERNS),
    *each(r"regexp_replace({s}, '@', '<\0>', 'g')", PATTERNS),
    *each("regexp_matches({sj} || '.', 'A.|,.\"', '@')", "c i l s m n p is il ic sm"),
    *each("@({sw}, {s})", "regexp_matches regexp_full_match regexp_extract"),
    *[r"regexp_replace({s}, '(.)(.)', '\2\1', 'g')", "regexp_replace({s}, {s}, {w}, 'gi')"],
    "regexp_extract({s}, '(A)(B)?', 1, 'i')",
]
FORMATS = [
    *each("format('<{{@}}>', {biufxstd})", ["", "0", ":12", ":<12", ":*^12"]),
    *each("format('{{:@}}', {iu})", "d x #X #b #o , _ 08 #06x =8 ,12"),
    *each("format('{{:@}}', {i})", ["+", " ", "+08d"]),
    *each("format('{{:@}}', {fx})", ".2f .0f e .3E g .10G + 12.1f ,.2f 012.3f #g .3"),
    *each("printf('<%@>', {iu})", "d i 12d -12d 012d x #X o #o b ,d .3d lld"),
    *each("printf('%@', {i})", ["+d", " d", "u", ".d"]),
    *each("printf('%@', {fx})", "f .2f e .0e g G 12.1f -12.3e +f ,.1f"),
    *each("printf('%@', {bstd})", "s 12s -12s"),
    *["format('{{:.2}}', {s})", "printf('%.2s%%', {s})", "printf('%d', {b})"],
    *["format('{{1}}{{{{{{0}}}}}}', {n}, {s})", "printf('%2$s %1$d', {n}, {s})"],
    *["format({s} || '{{}}', {n})", "printf({s}, {s})"],
]
DIGESTS = [
    *["hash({biufxswtdp})", "hash({isx}, {sd})", "hash({s}, {s}, {n}) % 16"],
    *["md5({swj})", "hex({ius})", "to_hex({n})"],
]
LISTS_AND_JSON = [
    *["string_split({s}, {s})", "split({w}, ':')", "len(string_split({s}, ','))"],
    *["list_contains(string_split({s}, ','), {s})", "list_contains([0, 1, 2], {niux})"],
    *each("list_@([1, 2, coalesce({n}, 0)])", "sum avg min max count"),
    *each("json_extract({j}, '@')", PATHS),
    *each("json_extract_string({j}, '@')", PATHS),
    *["json_extract({j}, {n})", "json_extract_string({j}, {s})", "json_extract({w}, '$')"],
    *["character_length({s})", "ord({s})", "greatest_common_divisor({n}, {n})"],
]
TIMES = [
    *["last_day({td}) || ''", "date_add({td}, {p}) || ''", "date_add({d}, {n}::INT) || ''"],
    *each("@({td})", PARTS),
    *each("@({td})", "dayname monthname epoch_ms epoch_us epoch_ns"),
    *each("@({p})", "epoch epoch_ms epoch_us"),
    *each("date_part('@', {t})", PARTS),
    *each("date_trunc('@', {td}) || ''", UNITS),
    *each("date_diff('@', {td}, {=})", UNITS),
    *each("({td} @ {p}) || ''", "+ -"),
    *each("({d} @ {ni}::INT) || ''", "+ -"),
    *each("{p} @ {p}", "+ -"),
    *each("{p} @ {n}", "* /"),
    *each("@({n})", "to_days to_hours to_minutes to_seconds to_milliseconds to_microseconds"),
    *each("strftime({td}, '@')", ["%Y %y %m %d %j", "%H %I %p %M %S %g %f", "%a %A %b %B %-d"]),
    *["strftime({t}, '%G %V %u %w')", "strptime({w}, '%Y-%m-%d')", "strptime({w}, '%H:%M:%S')"],
    *["({n}::INT + {d}) || ''", "{d} - {d} > 30", "abs({d} - {d}) % 7", "{d} - '2000-01-01'::DATE"],
    *["{td} >= '2000-01-01'", "{d} = '2000-01-01 10:00:00'", "{td} < DATE '2000-01-01 10:00:00'"],
    *["epoch_ms({i})", "to_timestamp({ix})", "make_timestamp({i})", "to_seconds({x})"],
    *["make_date(2024, {n}, {n}) || ''", "make_timestamp(2024, 2, {n}, {n}, {n}, 1.5)"],
    *[
        "time_bucket(greatest({p}, to_seconds(1)), {t})",
        "time_bucket(INTERVAL '7 days', {td}) || ''",
    ],
    *["time_bucket(INTERVAL '1 hour', {t}, {tp})", "{t} + INTERVAL '18:00:00'"],
]
SCALARS = [*OPERATORS, *CHOICES, *CASTS, *MATHS, *TEXT, *TIMES]
SCALARS += [*PATTERN_FUNCTIONS, *FORMATS, *DIGESTS, *LISTS_AND_JSON]

AGGREGATES = [
    *each(f"@({ANY})", "count min max first last"),
    *each("@({bniufx})", "sum avg"),
    *["avg({tdp})", "stddev({niu})", "count(*)", "max({d}) - min({d})", "min({td}) || ''"],
    "sum({d} - {d})",
]

KEYS = [ANY, "{n} % 3", "{t}::DATE"]

# These run inside Publish, on the field's bytes.
FILTERS = [
    *each("{niufx} > @", "0 -1 2.5 9223372036854775807"),
    *each("{niufx} = @", "0 0.1 255"),
    *each("NOT {niufx} <= @", "1 -0.5"),
    *["{niufx} BETWEEN -1 AND 2", "{niufx} NOT IN (0, 1)", "{niu} % 2 = 1", "{b}", "NOT {b}"],
    *["{td} >= '2000-01-01'", "{td} = DATE '2000-01-01'", "{s} < 'ab'", f"{ANY} IS NOT NULL"],
]


def expand(form):
    """Each expression that `form` stands for."""
    slots = re.findall(SLOT, form)
    for kinds in itertools.product(*slots):
        names = [f"{kinds[0] if kind == '=' else kind}{i}" for i, kind in enumerate(kinds, 1)]
        columns = [f"to_microseconds({name})" if name[0] == "p" else name for name in names]
        yield re.sub(SLOT, "{}", form).format(*columns)
