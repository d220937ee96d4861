"""Holds _native.pyi to the module that was built."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import dquob
from dquob import _native

PACKAGE = Path(dquob.__file__).parent
STUB = ast.parse((PACKAGE / "_native.pyi").read_text())
CLASSES = [node for node in STUB.body if isinstance(node, ast.ClassDef)]


def public(names):
    return {name for name in names if not name.startswith("_")}


def built_parameters(function):
    """(name, has a default) for each parameter, from the signature that pybind11 writes."""
    text = re.match(r"\w+\((.*)\) ->", function.__doc__)[1]
    while (shorter := re.sub(r"\[[^\[\]]*\]|\([^()]*\)|<[^<>]*>", "", text)) != text:
        text = shorter
    parts = [part for part in text.split(", ") if part not in ("", "/")]
    return [(part.partition(":")[0], "=" in part) for part in parts]


def stub_parameters(node):
    given = node.args
    names = [argument.arg for argument in given.posonlyargs + given.args]
    found = [(name, i >= len(names) - len(given.defaults)) for i, name in enumerate(names)]
    if given.kwonlyargs:
        pairs = zip(given.kwonlyargs, given.kw_defaults, strict=True)
        found += [("*", False), *((one.arg, default is not None) for one, default in pairs)]
    return found


def test_the_module_has_just_what_the_stub_declares():
    names = [
        getattr(node, "name", None) or node.target.id
        for node in STUB.body
        if not isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert public(names) == public(vars(_native))
    assert (PACKAGE / "py.typed").exists()


@pytest.mark.parametrize("stub", CLASSES, ids=lambda node: node.name)
def test_each_class_matches_its_stub(stub):
    members = vars(getattr(_native, stub.name))
    assert public(node.name for node in stub.body) == public(members)
    for node in stub.body:
        member = members[node.name]
        decorators = [decorator.id for decorator in node.decorator_list]
        assert isinstance(member, property) == ("property" in decorators), node.name
        assert isinstance(member, staticmethod) == ("staticmethod" in decorators), node.name
        if isinstance(member, property) or inspect.isfunction(member):
            continue
        built, declared = built_parameters(member.__func__), stub_parameters(node)
        if node.args.posonlyargs:
            assert len(built) == len(declared), node.name
        else:
            assert built == declared, node.name


def test_every_file_of_the_package_is_installed():
    source = Path(__file__).resolve().parents[2] / "python" / "dquob"
    assert {file.name for file in source.glob("*.py*")} <= {file.name for file in PACKAGE.iterdir()}
