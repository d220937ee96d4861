"""Finds the fenced blocks of a Markdown page, and compares them with files and with output."""

import re
import shlex
import textwrap
from dataclasses import dataclass

FENCE = re.compile(r"[ >]*(`{3,}|~{3,})(.*)")
# Where an excerpt may leave lines out: at an empty line, or one of dots.
ELISION = re.compile(r"^ *(?:(?://|#|--|!|/\*)? *\.\.\. *(?:\*/)?)?$", re.MULTILINE)
ADDRESS = r'"(?:tcp://)?127\.0\.0\.1:\d+"'


@dataclass
class Block:
    line: int
    section: int
    language: str
    marks: dict[str, str]
    text: str


def blocks(markdown):
    found, section, fence = [], 0, None
    lines = markdown.splitlines()
    for number, line in enumerate(lines, 1):
        match = FENCE.fullmatch(line)
        if fence is None and match:
            fence = match[1]
            language, *words = shlex.split(match[2]) or [""]
            marks = dict(word.partition("=")[::2] for word in words)
            found.append(Block(number, section, language, marks, ""))
        elif fence is None:
            section += line.startswith("#")
            is_code = line.startswith("    ") and not lines[number - 2].strip()
            assert not is_code, f"line {number} is an indented block; give it a fence"
        elif match and match[1].startswith(fence) and not match[2]:
            fence = None
            found[-1].text = textwrap.dedent(found[-1].text)
        else:
            found[-1].text += line + "\n"
    assert fence is None, f"the block at line {found[-1].line} never ends"
    return found


def is_excerpt(sample, source):
    """Whether `source` holds `sample`, whatever the spacing. A name may stand for an address."""
    pieces = [
        r'(?:[\w.()>-]+|"[^"]*")'.join(map(re.escape, re.split(ADDRESS, "".join(piece.split()))))
        for piece in ELISION.split(sample)
    ]
    return any(pieces) and re.search(".*?".join(pieces), "".join(source.split())) is not None


def output_pattern(shown, varies):
    """Matches output that holds `shown`. If it `varies`, any figure stands for any other."""
    figure = r"\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?(?: ?(?:[mun]?s|[kKMG]i?B|B|[kMG])\b)?"
    parts = re.split(rf"(\.\.\.|\s+|{figure})" if varies else r"(\.\.\.|\s+)", shown.strip())
    between = lambda part: r"[\s\S]*?" if part == "..." else r"\s*" if part.isspace() else figure  # noqa: E731
    return "".join(between(part) if i % 2 else re.escape(part) for i, part in enumerate(parts))
