"""Prints the sources of the libraries that Abseil's CMake files declare, less those for tests."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent

sources: set[Path] = set()
for listing in ROOT.glob("absl/*/CMakeLists.txt"):
    for library in re.findall(r"^absl_cc_library\((.*?)^\s*\)", listing.read_text(), re.M | re.S):
        if "TESTONLY" not in library:
            names = re.findall(r'\s"?([\w/]+\.cc)\b', library)
            sources.update((listing.parent / name).relative_to(ROOT) for name in names)
print(*sorted(sources), sep="\n")
