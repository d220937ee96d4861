"""Holds the folders to their order: each includes only itself and those below it."""

import re
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ROOT / "include" / "dquob"

# Each list is lowest first. "" stands for the files that lie directly in the folder.
LAYERS = [
    "base",
    "schemas",
    "channels",
    "query",
    "scheduler",
    "introspect",
    "store",
    "quoblet",
    "cli",
]
SUBFOLDERS = {
    "schemas": ["", "formats"],
    "channels": ["index", "", "wire", "session", "shm", "zmq"],
    "store": ["mcap", "jetstream"],
    "quoblet": [
        "catalog",
        "protocol",
        "dataflow",
        "client",
        "stores",
        "rules",
        "subscriptions",
        "placement",
        "monitor",
        "server",
        "api",
        "c",
    ],
    "cli": ["options", "netcdf", "io", "watch", "demo", "commands", ""],
}

# Each public header has that of the folder that implements it.
PUBLIC_HEADERS = {
    "schemas": [
        "buffer.h",
        "limits.h",
        "record.h",
        "record_builder.h",
        "schema.h",
        "shape.h",
        "value_view.h",
    ],
    # The lowest folder of channels/ needs Item, and nothing in these two depends on the rest.
    "channels/index": ["item.h", "security.h"],
    "query": ["extension.h", "parameter.h", "plugin.h"],
    "store/mcap": ["recording.h"],
    "store/jetstream": ["jetstream.h"],
    # Every part of the node takes its options and gives its reports in these headers' types.
    "quoblet/catalog": [
        "allocator.h",
        "node.h",
        "publisher.h",
        "replay.h",
        "report.h",
        "rule.h",
        "subscription.h",
    ],
    "quoblet/c": ["producer.h"],
}
OWNERS = {f"dquob/{name}": folder for folder, names in PUBLIC_HEADERS.items() for name in names}
# Paths that have the place of another, by how they start.
PLACED_AS = {
    "channels/deferred/": "channels/",
    "channels/wire_": "channels/wire/",  # Generated from channels/wire/wire.fbs.
    **{header: f"{folder}/" for header, folder in OWNERS.items()},
}

# What a folder may not include, although it lies lower.
FORBIDDEN = {
    "store/mcap/": ("query/", "scheduler/", "introspect/"),
    "quoblet/catalog/": ("query/script.h", "channels/session/"),
    "quoblet/": ("channels/shm/", "channels/zmq/"),
}
EXCEPTIONS = {
    # Record::ToJson and ValueView::ToJson are public.
    "schemas/record.cc": "schemas/formats/json/json_writer.h",
    "schemas/value_view.cc": "schemas/formats/json/json_writer.h",
    # A node that is given no Env takes the system's.
    "quoblet/api/": "channels/zmq/system_env.h",
}

# These take time, randomness and sockets from their Env, so that a simulator can run them.
SIMULATED = ["quoblet", "channels/session", "channels/wire"]
SYSTEM_TYPE = re.compile(
    r"\b(?:(?:steady|system|high_resolution)_clock|random_device|(?:Insecure)?BitGen|TimeSource::System)\b"
)
SYSTEM_FUNCTIONS = [
    "Now",
    "WallClockNs",
    "DeadlineAfter",
    "TimeLeft",
    "GetCurrentTimeNanos",
    "clock_gettime",
    "RandomId",
    "getrandom",
    "ThreadSeconds",
    "ReadLoad",
    "socket",
    "socketpair",
    "eventfd",
]
# A call or declaration of one of those: its qualifier, and its name.
CALL = re.compile(rf"((?:\b\w+)?(?:::\w+)*::)?\b({'|'.join(SYSTEM_FUNCTIONS)})\s*\(")
# What comes before a function's name in its declaration.
RETURN_TYPE = re.compile(r"(?:\b(?!(?:return|else|case|do)\b)\w+|\w[>&*]+)\s+$")
COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""")

CLASS = re.compile(r"(?:class|struct) (?:[A-Z_]{4,} )?([\w:]+)(?: final)? [:{]")

NOT_LIBRARY = ("./", "../", "tests/", "bench/", "examples/", "base/pch/", "include/")


def includes(file):
    return re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', file.read_text(), re.MULTILINE)


def sources(folder):
    return sorted(file for file in folder.rglob("*") if file.suffix in (".h", ".cc", ".c"))


def relative(file):
    return file.relative_to(ROOT).as_posix().removeprefix("include/")


def library():
    return [file for layer in LAYERS for file in sources(ROOT / layer)] + sources(PUBLIC)


def placed(path):
    return next((place for start, place in PLACED_AS.items() if path.startswith(start)), path)


def rank(path):
    """The positions of its layer and subfolder. ValueError if either is in no list."""
    layer, *rest = placed(path).split("/")
    subfolder = rest[0] if len(rest) > 1 else ""
    return LAYERS.index(layer), SUBFOLDERS[layer].index(subfolder) if layer in SUBFOLDERS else 0


def has_rank(path):
    try:
        rank(path)
    except ValueError:
        return False
    return True


def may_include(path, header):
    if any(path.startswith(start) and header == allowed for start, allowed in EXCEPTIONS.items()):
        return True
    if header.startswith(NOT_LIBRARY):
        return path.startswith("base/pch/") and header.startswith("base/pch/")
    if re.fullmatch(r"zmq\w*\.h(pp)?", header):
        return path.startswith("channels/zmq/")
    if placed(header).partition("/")[0] not in LAYERS:
        return True
    for start, banned in FORBIDDEN.items():
        if path.startswith(start) and placed(header).startswith(banned):
            return False
    return has_rank(header) and rank(header) <= rank(path)


def system_uses(text):
    """Where `text` reads the real clock or randomness, or opens a socket."""
    code = COMMENT_OR_LITERAL.sub("", text)
    uses = SYSTEM_TYPE.findall(code)
    # A member that the text declares hides the free function of its name.
    members = set()
    for call in CALL.finditer(code):
        qualifier, name = call.groups()
        before = code[max(0, call.start() - 80) : call.start()]
        if RETURN_TYPE.search(before):
            members.add(name)
        elif not before.rstrip().endswith((".", "->")) and (qualifier or name not in members):
            uses.append(call[0] + ")")
    return uses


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
        for path, header in [
            ("query/a.cc", "channels/filter.h"),
            ("channels/index/a.h", "dquob/item.h"),
            ("schemas/a.cc", "absl/status/status.h"),
            ("channels/a.h", "channels/deferred/b.h"),
            ("channels/deferred/a.h", "channels/b.h"),
            ("channels/zmq/a.cc", "zmq.hpp"),
            ("store/jetstream/a.cc", "query/script.h"),
            ("quoblet/server/a.cc", "quoblet/rules/b.h"),
            ("quoblet/api/a.cc", "channels/zmq/system_env.h"),
            ("cli/main.cc", "cli/commands/commands.h"),
        ]:
            self.assertTrue(may_include(path, header), (path, header))
        for path, header in [
            ("base/a.h", "dquob/schema.h"),
            ("channels/a.h", "query/script.h"),
            ("query/a.cc", "dquob/node.h"),
            ("schemas/a.cc", "../query/script.h"),
            ("schemas/a.cc", "schemas/formats/json/json_writer.h"),
            ("channels/index/a.h", "channels/b.h"),
            ("channels/deferred/a.h", "channels/wire/b.h"),
            ("channels/a.h", "channels/wire_generated.h"),
            ("channels/session/a.cc", "channels/zmq/b.h"),
            ("channels/session/a.cc", "zmq.h"),
            ("store/mcap/a.cc", "dquob/parameter.h"),
            ("quoblet/rules/a.cc", "quoblet/server/b.h"),
            ("quoblet/catalog/a.cc", "query/script.h"),
            ("quoblet/catalog/a.cc", "channels/session/b.h"),
            ("quoblet/server/a.cc", "channels/zmq/system_env.h"),
            ("quoblet/api/a.cc", "channels/zmq/endpoint.h"),
            ("cli/options/a.cc", "cli/io/console.h"),
            ("cli/main.cc", "tests/support/status_matchers.h"),
        ]:
            self.assertFalse(may_include(path, header), (path, header))

    def test_every_source_lies_in_a_listed_folder(self):
        self.assertEqual([path for path in map(relative, library()) if not has_rank(path)], [])

    def test_no_folder_includes_one_above_it(self):
        files = [file for file in library() if has_rank(relative(file))]
        self.assertTrue(files)
        faults = [
            f"{relative(file)} includes {header}"
            for file in files
            for header in includes(file)
            if not may_include(relative(file), header)
        ]
        self.assertEqual(faults, [])

    def test_a_use_of_the_system_is_told_from_a_member(self):
        for code in [
            "at = Now();",
            "return Now() + pause;",
            "if (due > Now()) {}",
            "if (a && TimeLeft(due)) {}",
            "Wait(DeadlineAfter(timeout));",
            "id = ready ? 0 : dquob::RandomId();",
            "Instant Now() const { return absl::Now(); }",
            "fd = ::socket(AF_INET, 0, 0);",
            "std::chrono::steady_clock::now();",
            "std::random_device device;",
        ]:
            self.assertEqual(len(system_uses(code)), 1, code)
        for code in [
            "at = env.Now() + clock_->Now();",
            "at = env\n    .Now();",
            "Instant Now() const; Instant start = Now();",
            "Instant Part::Now() const {",
            "Socket& socket() { return socket_; }",
            "at = ForNow();  // Not Now().",
            'Log("Now()");',
        ]:
            self.assertEqual(system_uses(code), [], code)

    def test_simulated_code_takes_time_randomness_and_sockets_from_its_env(self):
        files = [file for folder in SIMULATED for file in sources(ROOT / folder)]
        self.assertTrue(files)
        faults = [
            f"{relative(file)} uses {use}"
            for file in files
            for use in sorted(set(system_uses(file.read_text())))
        ]
        self.assertEqual(faults, [])

    def test_only_the_query_layer_sees_syntax(self):
        seen = re.compile(r"query/syntax/|query/definitions\.h|\bast::|\btree\(\)")
        outside = [file for file in library() if not relative(file).startswith("query/")]
        self.assertEqual([relative(file) for file in outside if seen.search(file.read_text())], [])

    def test_no_two_classes_share_a_name(self):
        # The linker would silently give both the inline functions of one.
        names = Counter(name for file in library() for name in classes(file))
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
