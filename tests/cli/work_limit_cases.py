"""Queries that each pass one limit: the text, the options that set it, and words of the Gap."""

UPPER = "SELECT upper(text) AS loud FROM ns"
PAIRS = "SELECT a.n, b.text FROM ns a, ns b WHERE a.k = b.k"

STATELESS = [
    (UPPER, ("--limit", "work=100"), "--limit work="),
    (UPPER, ("--limit", "work_memory=100"), "--limit work_memory="),
]
CASES = [
    *STATELESS,
    (PAIRS, ("--limit", "fan_out=2"), "--limit fan_out="),
    (PAIRS, ("--limit", "query_memory=8KiB"), "memory"),
    (PAIRS, ("--join-memory", "8KiB"), "memory"),
]


def rows():
    return ({"n": n, "k": n % 10, "text": "x" * 500} for n in range(100))
