"""Holds the folders to their order: each includes only itself and those below it."""

import re
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ROOT / "include" / "dquob"

LAYERS = ["schemas", "channels", "query", "scheduler", "introspect", "jetstream", "quoblet", "cli"]

# Each public header belongs to the layer that implements it.
PUBLIC_HEADERS = {
    "schemas": ["buffer.h", "limits.h", "record.h", "record_builder.h", "schema.h", "value_view.h"],
    "channels": ["item.h", "recording.h", "security.h"],
    "query": ["extension.h", "parameter.h", "plugin.h"],
    "jetstream": ["jetstream.h"],
    "quoblet": [
        "node.h",
        "producer.h",
        "publisher.h",
        "replay.h",
        "report.h",
        "rule.h",
        "subscription.h",
    ],
}
OWNERS = {f"dquob/{name}": layer for layer, names in PUBLIC_HEADERS.items() for name in names}

CLASS = re.compile(r"(?:class|struct) (?:[A-Z_]{4,} )?([\w:]+)(?: final)? [:{]")

NOT_LIBRARY = ("tests", "bench", "examples", "pch", "include")


def includes(file):
    return re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', file.read_text(), re.MULTILINE)


def sources(folder):
    return sorted(file for file in folder.rglob("*") if file.suffix in (".h", ".cc", ".c"))


def may_include(layer, header):
    top = header.partition("/")[0]
    if top in (".", "..", *NOT_LIBRARY):
        return False
    owner = OWNERS.get(header, top)
    return owner not in LAYERS or LAYERS.index(owner) <= LAYERS.index(layer)


def classes(file):
    """The qualified names of the classes that `file` defines outside an unnamed namespace."""
    scopes = []
    # A namespace that holds only declarations has no closing comment.
    text = re.sub(r"^namespace \w+ \{\n(\w.*;\n)*\}$", "", file.read_text(), flags=re.MULTILINE)
    for line in text.splitlines():
        if opened := re.match(r"namespace ?([\w:]*) \{$", line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif all(scopes) and (found := CLASS.match(line)):
            yield "::".join([*scopes, found[1]])


class LayersTest(unittest.TestCase):
    maxDiff = None

    def test_the_rule_tells_up_from_down(self):
        self.assertTrue(may_include("query", "channels/filter.h"))
        self.assertTrue(may_include("channels", "dquob/item.h"))
        self.assertTrue(may_include("schemas", "absl/status/status.h"))
        self.assertFalse(may_include("channels", "query/script.h"))
        self.assertFalse(may_include("query", "dquob/node.h"))
        self.assertFalse(may_include("schemas", "../query/script.h"))
        self.assertFalse(may_include("cli", "tests/support/status_matchers.h"))

    def test_no_folder_includes_one_above_it(self):
        files = [(layer, file) for layer in LAYERS for file in sources(ROOT / layer)]
        files += [(OWNERS.get(f"dquob/{file.name}", "quoblet"), file) for file in sources(PUBLIC)]
        self.assertTrue(files)
        faults = [
            f"{file.relative_to(ROOT)} includes {header}"
            for layer, file in files
            for header in includes(file)
            if not may_include(layer, header)
        ]
        self.assertEqual(faults, [])

    def test_no_two_classes_share_a_name(self):
        # The linker would silently give both the inline functions of one.
        folders = [ROOT / layer for layer in LAYERS] + [PUBLIC]
        names = Counter(
            name for folder in folders for file in sources(folder) for name in classes(file)
        )
        self.assertIn("dquob::Channel", names)
        self.assertEqual([name for name, count in names.items() if count > 1], [])

    def test_every_public_header_has_a_layer(self):
        unowned = [file.name for file in sources(PUBLIC) if f"dquob/{file.name}" not in OWNERS]
        self.assertEqual(unowned, [], "add these to PUBLIC_HEADERS")

    def test_public_headers_and_examples_include_no_private_header(self):
        faults = [
            f"{file.relative_to(ROOT)} includes {header}"
            for file in sources(PUBLIC) + sources(ROOT / "examples")
            for header in includes(file)
            if header.partition("/")[0] in LAYERS
        ]
        self.assertEqual(faults, [])

    def test_public_headers_do_not_mention_zeromq(self):
        mention = re.compile("zmq|zeromq", re.IGNORECASE)
        faults = [file.name for file in sources(PUBLIC) if mention.search(file.read_text())]
        self.assertEqual(faults, [])


if __name__ == "__main__":
    unittest.main()
