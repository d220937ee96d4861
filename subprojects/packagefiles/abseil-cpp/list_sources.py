"""Prints the sources of the libraries that Abseil's CMake files declare, less those for tests."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent

sources: set[Path] = set()
for listing in ROOT.glob("absl/*/CMakeLists.txt"):
    text = re.sub(r"#.*", "", listing.read_text())
    for call in re.split(r"\babsl_cc_", text):
        if call.startswith("library(") and "TESTONLY" not in call:
            names = re.findall(r'\s"?([\w/]+\.cc)\b', call)
            sources.update((listing.parent / name).relative_to(ROOT) for name in names)
print(*sorted(sources), sep="\n")
