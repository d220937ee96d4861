"""Python values in, and the same values out."""

import collections
import dataclasses
import datetime as dt
import enum
import gc
import json
import pickle
import random
from collections.abc import Mapping

import numpy as np
import pytest

import dquob
from conftest import ROOT

ZOO = dquob.Schema.parse("""
    enum Mood: byte { Calm, Wild }
    enum Mark: ubyte (bit_flags) { Spots, Stripes }
    struct Spot { n: byte; at: [double:2]; }
    table Cage { width: int; }
    union Home { Cage, Note: string }
    table Tag { text: string; }
    table Animal {
      age: short = 3; weight: float = null; mood: Mood; marks: Mark;
      name: string; old: int (deprecated);
      spot: Spot; trail: [Spot]; home: Home; homes: [Home]; young: [Animal]; born: long (timestamp);
      tag: [ubyte] (nested_flatbuffer: "Tag"); sizes: [short]; big: ulong;
    }
    root_type Animal;
""")
NUMBERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def stored(example):
    return dquob.Schema.infer(example).record(example)


def test_plain_values_keep_their_types():
    values = {"b": True, "i": -(2**63), "x": 0.1, "air temp": "å\0b", "inner": {"tags": ["a", ""]}}
    record = stored(values)
    assert record.to_dict() == values == json.loads(record.to_json())
    assert [type(value) for value in record.values()] == [bool, int, float, str, dict]


def test_an_example_may_give_types_and_an_event_may_leave_fields_out():
    schema = dquob.Schema.infer({"n": int, "x": np.float32, "s": list[str], "t": dt.datetime})
    assert schema.fields == {"n": "long", "x": "float", "s": "[string]", "t": "timestamp"}
    assert schema.record({"x": None}) == {"n": None, "x": None, "s": None, "t": None}


def test_a_list_takes_the_type_that_holds_all_its_elements():
    record = stored({"v": [1, 2.5], "rows": [{"a": 1}, {"a": 0.5, "b": "x"}]})
    assert record["v"].tolist() == [1, 2.5]
    assert record["rows"] == [{"a": 1, "b": None}, {"a": 0.5, "b": "x"}]


@pytest.mark.parametrize("dtype", NUMBERS)
def test_arrays_of_any_shape_and_layout_come_back_equal(dtype):
    pick = random.Random(7)
    for _ in range(40):
        shape = [pick.randrange(5) for _ in range(pick.randint(1, 4))]
        array = (np.arange(np.prod(shape)) % 7).astype(pick.choice("<>") + dtype).reshape(shape)
        array = pick.choice([array, array.T, array[::-1], array[..., ::2]])
        got = stored({"a": array})["a"]
        assert (got.dtype, got.shape) == (np.dtype(dtype), array.shape)
        assert np.array_equal(got, array)


def test_views_are_read_only_share_the_record_and_keep_it_alive():
    record = stored({"a": np.arange(100_000.0).reshape(100, 1000)})
    view = record["a"]
    assert np.shares_memory(view, np.frombuffer(record.buffer, np.uint8))
    assert view.flags.aligned and record.buffer.readonly
    with pytest.raises(ValueError, match="read-only"):
        view[0, 0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True
    row = view[99]
    del record, view
    gc.collect()
    others = [stored({"a": np.zeros((100, 1000))}) for _ in range(4)]
    assert others and row.tolist() == list(range(99_000, 100_000))


@pytest.mark.parametrize(
    "shape", [[], [5], [-2, -3], [2**62, 4, 0], [2**32, 2**32, 6], [1] * 40 + [6], None]
)
def test_a_wrong_shape_leaves_the_array_flat(shape):
    schema = dquob.Schema.parse("table T { a: [int]; a_shape: [long]; }")
    assert schema.record({"a": np.arange(6), "a_shape": shape})["a"].shape == (6,)


def test_an_arrays_own_axes_go_before_a_stale_shape():
    record = stored({"a": np.zeros((4, 3))})
    assert record.schema.record({**record, "a": record["a"][:2]})["a"].shape == (2, 3)
    assert record.schema.record({"a": np.zeros(6), "a_shape": [3, 2]})["a"].shape == (3, 2)
    assert record.schema.record({"a": [1, 2]})["a_shape"].tolist() == [2]


@pytest.mark.parametrize("shape", [[3, 2], (6,), np.array([1, 2, 3]), [40, 60]])
def test_a_shape_that_is_given_is_kept(shape):
    record = stored({"a": np.zeros((2, 3)), "a_shape": shape})
    assert record["a_shape"].tolist() == list(shape)


def test_a_shape_from_another_record_or_none_yields_to_the_arrays_axes():
    record = stored({"a": np.arange(6).reshape(2, 3)})
    for shape in (record["a_shape"], None):
        turned = record.schema.record({"a": record["a"].T, "a_shape": shape})
        assert np.array_equal(turned["a"], record["a"].T)


def test_a_block_brings_its_place():
    grid = np.arange(32.0).reshape(4, 8)
    record = stored({"rank": 3, **dquob.block("t", grid[2:, 5:], start=(2, 5), whole=grid.shape)})
    assert record == {
        "rank": 3, "t": grid[2:, 5:], "t_shape": [2, 3], "t_start": [2, 5], "t_whole": [4, 8],
    }  # fmt: skip


@pytest.mark.parametrize("start", [(2, 6), (-1, 0), (0,), (0, 0, 0)])
def test_a_block_must_lie_inside_the_whole(start):
    with pytest.raises(dquob.InvalidArgumentError, match=r"t: a block of shape \[2, 3\]"):
        dquob.block("t", np.zeros((2, 3)), start=start, whole=(4, 8))


def test_masked_reals_become_nan_and_masked_integers_are_refused():
    reals = np.ma.masked_equal([[1.0, 9.0]], 9)
    assert np.array_equal(stored({"a": reals})["a"], [[1, np.nan]], equal_nan=True)
    with pytest.raises(ValueError, match=r"a: .*filled"):
        stored({"a": np.ma.masked_equal([1, 9], 9)})


def test_structured_arrays_are_vectors_of_structs():
    dtype = [("id", "u1"), ("at", "f8", (2,)), ("when", "M8[s]"), ("in", [("q", "i2")])]
    hits = np.array([[(1, (2, 3), 60, (-4,)), (5, (6, 7), 120, (8,))]], dtype)
    got = stored({"hits": hits})["hits"]
    assert got.shape == (1, 2) and not got.flags.writeable
    for name in ("id", "at", "when", "in"):
        assert np.array_equal(got[name], hits[name])


def test_times_are_exact_and_utc():
    moment = np.datetime64("2013-01-01T05:00:00", "ns")
    schema = dquob.Schema.infer({"t": moment, "ts": np.array([moment])})
    zone = dt.timezone(dt.timedelta(hours=-5))
    for given in (
        dt.datetime(2013, 1, 1, 5),
        dt.datetime(2013, 1, 1, tzinfo=zone),
        "2013-01-01 5:00",
    ):
        assert schema.record({"t": given})["t"] == moment
    record = schema.record(
        {"t": moment + np.timedelta64(1, "ns"), "ts": np.array(["2013-01-02"], "M8[D]")}
    )
    assert record["t"] - moment == np.timedelta64(1, "ns")
    assert record["ts"].dtype == "M8[ns]" and record["ts"][0] == np.datetime64("2013-01-02")
    assert schema.record({"t": np.datetime64("NaT", "s")})["t"] is None


def test_other_python_values_are_understood():
    @dataclasses.dataclass
    class Reading:
        level: np.int16
        ppb: np.float16
        gas: enum.Enum
        raw: bytes
        pair: tuple

    pair = collections.namedtuple("Pair", "x y")(1, np.array(2.5))
    record = stored(Reading(np.int16(3), np.float16(0.5), enum.Enum("Gas", "O3").O3, b"\1\2", pair))
    assert record == {
        "level": 3,
        "ppb": 0.5,
        "gas": "O3",
        "raw": [1, 2],
        "pair": {"x": 1, "y": 2.5},
    }
    assert stored({"s": np.array(["a", "bc"])})["s"] == ["a", "bc"]
    assert stored({"s": "caf\udce9"})["s"] == "caf\udce9"


def test_every_kind_of_field_is_written_and_read_back():
    values = {
        "mood": "Wild",
        "marks": "Spots Stripes",
        "spot": {"n": 1, "at": [2, 3]},
        "trail": [{"n": 4, "at": np.array([5, 6])}],
        "home_type": "Cage",
        "home": {"width": 7},
        "homes_type": ["Note", "Cage"],
        "homes": ["out", {"width": 8}],
        "tag": {"text": "inner"},
        "big": 2**64 - 1,
    }
    record = ZOO.record({**values, "young": [{"name": "cub"}]})
    written = json.loads(record.to_json())
    assert written["trail"] == [{"n": 4, "at": [5, 6]}] and written["homes"] == values["homes"]
    assert record["trail"]["at"].tolist() == [[5, 6]] and record["spot"]["at"].tolist() == [2, 3]
    for name in values.keys() - {"spot", "trail"}:
        assert record[name] == values[name]
    assert (record["age"], record["weight"], record["young"][0]["name"]) == (3, None, "cub")
    assert ZOO.record({"mood": 9})["mood"] == 9
    assert ZOO.record(record.to_dict()).to_json() == record.to_json()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"agee": 1}, "did you mean 'age'"),
        ({"young": [{"age": 70000}]}, r"young\[0\].age: 70000 does not fit"),
        ({"age": 1.5}, "age: 1.5 does not fit"),
        ({"age": None}, "age: it cannot be NULL"),
        ({"age": 2**70}, "age: the integer does not fit"),
        ({"age": [1]}, "age: .* cannot be a Python list"),
        ({"age": object()}, "age: .* cannot be a Python object"),
        ({"age": dt.date(2000, 1, 1)}, "age: .* cannot be a time"),
        ({"born": np.datetime64("3000-01-01")}, "born: .* 2261"),
        ({"sizes": np.array([1, 70000])}, "sizes: element 1"),
        ({"sizes": np.array([1j])}, "sizes: .* complex"),
        ({"trail": np.array([(300, (0, 0))], [("n", "i4"), ("at", "f8", 2)])}, "trail: .* not fit"),
        ({"trail": np.zeros(3)}, "trail: .* does not match"),
        ({"home": {"width": 1}}, "home: name its member"),
        ({"home_type": "Cave", "home": {}}, "did you mean 'Cage'"),
        ({"mood": "Wil"}, "mood: .*Wild"),
        ({3: 1}, "must be a str"),
    ],
)
def test_a_mistake_names_its_field(values, message):
    with pytest.raises(dquob.InvalidArgumentError, match=message):
        ZOO.record(values)


def test_a_value_that_holds_itself_is_refused():
    endless = {"young": []}
    endless["young"].append(endless)
    with pytest.raises(dquob.ResourceExhaustedError, match="deeper"):
        ZOO.record(endless)
    with pytest.raises(ValueError, match="deep"):
        dquob.Schema.infer(endless)
    nested = {}
    nested["n"] = nested
    with pytest.raises(dquob.ResourceExhaustedError, match="deeper"):
        dquob.Schema.parse('table T { n: [ubyte] (nested_flatbuffer: "T"); }').record(nested)


@pytest.mark.parametrize("value", [None, [], [[1]], [1, "a"], 1j, {1, 2}, np.zeros(2, "m8[s]")])
def test_an_example_with_no_clear_type_is_refused(value):
    with pytest.raises(dquob.InvalidArgumentError, match=r"^outer\.x: "):
        dquob.Schema.infer({"outer": {"x": value}})


def test_a_record_is_a_mapping():
    record = stored({"ppb": 1, "values": np.ones(2)})
    assert isinstance(record, Mapping) and list(record) == ["ppb", "values"] and len(record) == 2
    assert "ppb" in record and 3 not in record and record.get("no", 5) == 5
    assert record != {"ppb": 1, "values": [1, 2]} and record != 3
    assert repr(record) == "Record({'ppb': 1, 'values': array([1., 1.])})"
    assert pickle.loads(pickle.dumps(record)) == record
    with pytest.raises(KeyError, match="did you mean 'ppb'"):
        record["pbb"]


def test_bytes_are_verified():
    raw = bytes(ZOO.record({"name": "Rex"}))
    assert ZOO.record(memoryview(b"x" + raw)[1:])["name"] == "Rex"
    for size in (0, 3, len(raw) - 4):
        with pytest.raises(dquob.Error):
            ZOO.record(raw[:size])


def test_schemas_load_from_files_and_from_their_own_forms(tmp_path):
    (tmp_path / "zoo.fbs").write_text(ZOO.text)
    assert dquob.Schema.load(tmp_path / "zoo.fbs") == ZOO == dquob.Schema.from_binary(ZOO.binary)
    assert (
        dquob.Schema.parse('include "zoo.fbs";', include_dirs=[tmp_path], root_type="Cage") != ZOO
    )
    with pytest.raises(dquob.Error, match=r"none\.fbs"):
        dquob.Schema.load(tmp_path / "none.fbs")


def test_the_formats_own_test_buffer_reads_and_rebuilds():
    folder = ROOT.parent / "shared" / "data" / "flatbuffers"
    if not folder.exists():
        pytest.skip("no FlatBuffers test data")
    schema = dquob.Schema.load(folder / "monster_test.fbs", include_dirs=[folder / "include_test"])
    monster = schema.record((folder / "monsterdata_test.mon").read_bytes())
    assert (monster["name"], monster["test"]["name"]) == ("MyMonster", "Fred")
    assert schema.record(monster.to_dict()).to_json() == monster.to_json()


@pytest.mark.parametrize(
    ("kind", "value", "problem"),
    [
        (dt.datetime, 1.7e9, "x: a timestamp cannot be a float"),
        (dt.datetime, np.float32(1e9), "x: a timestamp cannot be a float"),
        ([dt.datetime], [1.7e9], r"x\[0\]: a timestamp cannot be a float"),
        ([dt.datetime], np.array([1.7e9]), "x: a timestamp cannot be a float"),
        ([float], np.ones(1).tobytes(), "np.frombuffer"),
        ([np.int16], bytearray(2), "np.frombuffer"),
        (np.zeros((1, 1)), [[1]], "one N-d array"),
    ],
)
def test_a_value_that_would_be_misread_is_refused(kind, value, problem):
    with pytest.raises(dquob.InvalidArgumentError, match=problem):
        dquob.Schema.infer({"x": kind}).record({"x": value})


def test_a_type_in_an_example_may_admit_none():
    plain = dquob.Schema.infer({"x": float, "v": [int]})
    assert dquob.Schema.infer({"x": float | None, "v": list[int] | None}) == plain


def test_the_text_of_a_schema_is_not_taken_for_a_path(node):
    with pytest.raises(dquob.InvalidArgumentError, match=r"Schema\.parse"):
        node.advertise("a", "table T { x: int; }")
