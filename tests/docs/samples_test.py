"""Runs every fenced block of the documentation, or of the pages named as arguments."""

import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

from page import blocks
from reader import ROOT, SKIP, Reader, vet

PAGES = ("*.md", "docs/**/*.md", "examples/**/*.md", "python/*.md")


def check(name, markdown):
    with tempfile.TemporaryDirectory(prefix="dquob") as folder:
        reader = Reader(Path(folder))
        place = name
        try:
            for step in (vet, reader.follow):
                for block in blocks(markdown):
                    place = f"{name}:{block.line}"
                    step(block)
            reader.end_section()
            assert not reader.unused_files, f"nothing uses {', '.join(reader.unused_files)}"
        except AssertionError as error:
            kind = unittest.SkipTest if SKIP in str(error) else AssertionError
            raise kind(f"{place}: {error}") from None
        finally:
            reader.close()


class PagesTest(unittest.TestCase):
    """Has a test for each page."""


def add_test(page):
    path = os.path.relpath(page, ROOT)
    name = "test_" + re.sub(r"\W", "_", path.removesuffix(".md"))
    setattr(PagesTest, name, lambda _: check(path, page.read_text(encoding="utf-8")))


if __name__ == "__main__":
    named = [Path(word) for word in sys.argv[1:] if not word.startswith("-")]
    for each in named or [page for pattern in PAGES for page in ROOT.glob(pattern)]:
        add_test(each)
    unittest.main(argv=[word for word in sys.argv if Path(word) not in named])
