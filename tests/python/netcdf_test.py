"""The variables of NetCDF files, and files that cannot be read."""

import gzip
import os
import random
import shutil

import numpy as np
import pytest

from conftest import ANY_PORT, BUILD, finish, needs_netcdf
from netcdf_files import CLASSIC, FORMATS, add, column, create, netcdf, refusal, run

pytestmark = needs_netcdf


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.nc"


@pytest.fixture
def served(start, node, path):
    def subscribe(sql="SELECT * FROM f", *options):
        tool = start(BUILD / "cli" / "dquob", "pub", f"f={path}", "--listen", ANY_PORT, *options)
        events = list(node.subscribe(tool.stdout.readline().strip(), sql))
        assert finish(tool) == (0, "", "")
        return events

    return subscribe


@pytest.mark.parametrize("form", FORMATS)
def test_an_event_has_the_time_the_coordinates_and_each_variable(path, form):
    with create(path, form=form) as file:
        add(file, "lat", "lat", [-45.0, 45.0])
        add(file, "height", "", 2.0)
        add(file, "land", "lat", np.int8([0, 1]))
        add(file, "mean", "time", np.float32([0, 8.5]))
        add(file, "t", "time lat lon", np.arange(12.0).reshape(2, 2, 3), coordinates="height lat")
    events, messages = run(path, "SELECT *, _time AS at, _step AS step FROM f")
    assert len(events) == 2 and messages == ""
    assert events[1] == {
        "time": "2001-01-02T00:00:00Z", "lat": [-45, 45], "height": 2, "mean": 8.5,
        "land": [0, 1], "land_shape": [2], "land_dims": ["lat"],
        "t": [6, 7, 8, 9, 10, 11], "t_shape": [2, 3], "t_dims": ["lat", "lon"],
        "t_coords": ["height"], "at": "2001-01-02T00:00:00Z", "step": 1,
    }  # fmt: skip


@pytest.mark.parametrize("seed", range(8))
def test_any_type_rank_chunking_and_place_of_time_reads_as_written(path, served, seed):
    pick, numbers = random.Random(seed), np.random.default_rng(seed)
    lengths = {"time": pick.randint(1, 90), "a": 3, "b": 1, "c": 700}
    written = {}
    with create(path, np.arange(lengths["time"]), unlimited=seed % 2) as file:
        for dtype in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]:
            dims = pick.sample(list(lengths), pick.randint(0, 4))
            values = numbers.integers(0, 120, [lengths[dim] for dim in dims]).astype(dtype)
            chunks = [pick.randint(lengths[dim] // 8 + 1, lengths[dim]) for dim in dims]
            options = {"zlib": True, "chunksizes": chunks} if dims and pick.random() < 0.5 else {}
            add(file, dtype, " ".join(dims), values, options)
            written[dtype] = dims, values
    events = served()
    assert len(events) == lengths["time"]
    for step, event in enumerate(events):
        for dtype, (dims, values) in written.items():
            wanted = values.take(step, dims.index("time")) if "time" in dims else values
            assert np.array_equal(event[dtype], wanted)
            assert wanted.ndim == 0 or event[dtype].dtype == dtype


F4, NAN = np.float32, np.nan
UNWRITTEN = netcdf.default_fillvals


@pytest.mark.parametrize(
    ("stored", "attributes", "wanted"),
    [
        (F4([1, 1e20]), {"_FillValue": 1e20}, F4([1, NAN])),
        (F4([1, 1e20, -9]), {"missing_value": [1e20, -9]}, F4([1, NAN, NAN])),
        (F4([1, -999]), {"missing_value": "-999.f"}, F4([1, NAN])),
        (F4([np.inf, UNWRITTEN["f4"], NAN]), {}, F4([np.inf, NAN, NAN])),
        (F4([0.1, 0.2, -1]), {"valid_range": [0, 0.1]}, F4([0.1, NAN, NAN])),
        (np.int16([0, 5, 9]), {"valid_min": np.int16(1), "valid_max": 5.5}, F4([NAN, 5, NAN])),
        (np.int32([2**24 + 1, -1]), {"_FillValue": -1}, np.float64([2**24 + 1, NAN])),
        (np.int16([0, 1]), {"missing_value": 1e20, "scale_factor": 1.0}, np.int16([0, 1])),
        (np.uint64([2**64 - 1, 1]), {}, np.uint64([2**64 - 1, 1])),
        (
            np.int16([3, -99]),
            {"scale_factor": F4(0.5), "add_offset": F4(270), "_FillValue": -99},
            F4([271.5, NAN]),
        ),
        (np.int16([3, UNWRITTEN["i2"]]), {"scale_factor": 0.1}, np.float64([3 * 0.1, NAN])),
        (
            np.int16([-2, 200, 400]),
            {"scale_factor": F4(0.5), "add_offset": F4(200), "valid_range": F4([150, 350])},
            F4([199, 300, NAN]),
        ),
        (np.int8([-56, 1]), {"_Unsigned": "true"}, np.uint8([200, 1])),
        (np.uint8([200, 1]), {"_Unsigned": "false"}, np.int8([-56, 1])),
        (
            np.int16([-1, -2, -10]),
            {"_Unsigned": "true", "_FillValue": -1, "valid_range": np.int16([0, -6])}
            | {"scale_factor": F4(2)},
            F4([NAN, NAN, 2 * 65526]),
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cannot be safely cast")
def test_values_are_unpacked_and_missing_ones_are_nan(path, served, stored, attributes, wanted):
    with create(path, np.arange(len(stored))) as file:
        add(file, "array", "x", stored, **attributes)
        add(file, "lone", "time", stored, **attributes)
    events = served()
    assert events[0]["array"].dtype == wanted.dtype
    assert np.array_equal(events[0]["array"], wanted, equal_nan=True)
    is_real = stored.dtype.kind == "f" or attributes.get("scale_factor", 1) != 1
    for event, value in zip(events, wanted, strict=True):
        if np.isnan(value):
            assert np.isnan(event["lone"]) if is_real else event["lone"] is None
        else:
            assert event["lone"] == value.item()


def test_what_an_array_cannot_express_is_warned_of(path):
    with create(path) as file:
        add(file, "id", "x", [2**60 + 1, -1], _FillValue=-1)
        add(file, "count", "x", np.int32([1, UNWRITTEN["i4"]]))
        ragged = file.createVariable("ragged", file.createVLType("i4", "ints"), ["x"])
        ragged[0] = np.int32([1])
    events, warnings = run(path)
    assert len(events) == 2 and len(warnings.splitlines()) == 3
    for said in ("'id' is read as doubles", "'count' holds NetCDF's default", "'ragged' is left"):
        assert said in warnings


def test_a_coordinate_keeps_values_outside_its_valid_range(path):
    with create(path, [0.0]) as file:
        add(file, "lon", "lon", [90.0, 270.0], valid_range=[-180.0, 180.0])
    assert column(path, "lon") == [[90, 270]]


def test_text_enums_groups_and_odd_names(path):
    with create(path) as file:
        letters = np.array([["Oslo", "ab  "], ["", "Rio"]], "S4").view("S1").reshape(2, 2, 4)
        add(file, "codes", "site time letters", letters)
        add(file, "flag", "time", np.array([b"y", b"n"]))
        add(file, "site", "site", ["Tromsø", "Bern"])
        add(file, "note", "time", ["", "calm"])
        sky = file.createEnumType("u1", "sky_t", {"clear": 0, "cloudy": 7})
        file.createVariable("sky", sky, ["time"], fill_value=0)[:] = [0, 7]
        add(file, "2m air-temp (°C)", "time", [1, 2])
        add(file, "codes_shape", "time", [3, 4])
        file.createGroup("wind").createVariable("u", "i4", ["time"])[:] = [5, 6]
        file.createDimension("none", None)
        add(file, "empty", "time none", np.zeros((2, 0)))
    events, warning = run(path)
    assert events[1] == {
        "time": "2001-01-02T00:00:00Z", "flag": "n", "site": ["Tromsø", "Bern"], "note": "calm",
        "codes": ["ab", "Rio"], "codes_shape": [2], "codes_dims": ["site"], "codes_shape_2": 4,
        "sky": 7, "2m air-temp (°C)": 2, "wind/u": 6,
        "empty": [], "empty_shape": [0], "empty_dims": ["none"],
    }  # fmt: skip
    assert "'codes_shape' is read as 'codes_shape_2'" in warning
    events, _ = run(path, 'SELECT "wind/u" + "2m air-temp (°C)" AS sum FROM f')
    assert events == [{"sum": 6}, {"sum": 8}]


def test_chosen_variables_bring_their_coordinates_and_a_huge_step_is_refused(path):
    with create(path, [0.0]) as file:
        add(file, "lat", "lat", [5.0])
        add(file, "height", "", 2.0)
        add(file, "t", "time lat", [[1.0]], coordinates="height")
        file.createDimension("wide", 2**31)
        file.createVariable("huge", "f8", ["time", "wide"], chunksizes=[1, 1000])
    message = refusal(path)
    assert "--variables" in message and "The largest is 'huge'" in message
    [event], _ = run(path, "SELECT * FROM f", "--variables", "t")
    assert list(event) == ["time", "lat", "height", "t", "t_shape", "t_dims", "t_coords"]
    assert "did you mean 'height'" in refusal(path, "--variables", "t,heigt")


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_with_no_steps_gives_no_events(path, form):
    with create(path, np.zeros(0), form) as file:
        add(file, "t", "time x", np.zeros((0, 3)))
    assert column(path, "array_sum(t) + year(_time)") == []


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("unlimited", [False, True])
def test_a_file_that_is_cut_short_anywhere_is_refused(path, form, unlimited):
    with create(path, np.arange(3.0), form, unlimited) as file:
        add(file, "odd", "time x", np.ones((3, 3), "i1"))
        add(file, "t", "time x", np.ones((3, 3), "f4"), units="K")
    whole = path.read_bytes()
    assert column(path, "array_sum(t)") == [3] * 3
    for size in [0, 3, 4, len(whole) - 1, *random.Random(1).sample(range(8, len(whole)), 8)]:
        path.write_bytes(whole[:size])
        message = refusal(path)
        assert "a.nc: " in message and (size < 8 or "cut short" in message)


@pytest.mark.parametrize("form", CLASSIC)
def test_a_lone_record_variable_has_no_padding(path, form):
    with netcdf.Dataset(path, "w", format=form) as file:
        file.createDimension("time", None)
        add(file, "time", "time", np.int16([1, 2, 3]), units="days since 2001-01-01")
    assert column(path, "day(_time)") == [2, 3, 4]


def test_a_file_that_shrinks_while_it_is_read_gives_no_zeros(path, start):
    with create(path, np.arange(50.0), "NETCDF3_CLASSIC") as file:
        add(file, "t", "time x", np.ones((50, 100_000)))
    tool = start(BUILD / "cli" / "dquob", "run", f"f={path}", "-e", "SELECT t FROM f")
    tool.stdout.readline()
    os.truncate(path, 1000)
    assert "0.0" not in tool.stdout.read()
    code, _, message = finish(tool)
    assert code == 2 and "cut short while it was being read" in message


def test_damaged_values_are_reported_with_their_place(path):
    values = np.arange(2000.0).reshape(2, 1000)
    with create(path) as file:
        add(file, "t", "time x", values, {"fletcher32": True})
    path.write_bytes(path.read_bytes().replace(values[0, 5:7].tobytes(), bytes(16)))
    assert "at index 0 of time: cannot read 't': the file is damaged" in refusal(path)


def test_damage_that_crashes_the_library_is_reported(path):
    with create(path) as file:
        add(file, "t", "time x", np.ones((2, 3)))
    whole = bytearray(path.read_bytes())
    # This is in the size of an object in HDF5's global heap, which lists variables' dimensions.
    whole[whole.index(b"GCOL") + 54] = 255
    path.write_bytes(whole)
    assert "damaged" in refusal(path)


def test_a_file_is_known_by_its_first_bytes_and_must_be_plain(path, tmp_path):
    create(path).close()
    assert column(shutil.copy(path, tmp_path / "model.out"), "day(_time)") == [1, 2]
    (tmp_path / "a.nc.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert "unpack it" in refusal(tmp_path / "a.nc.gz")
    with path.open("rb") as stream:
        assert "give its path" in refusal("-", stdin=stream)
    assert "regular file" in refusal("-", "--input-format", "netcdf")
    assert "holds its own schema" in refusal(path, "--type", "time:long")
    path.write_text("a,b\n1,2\n")
    assert "does not start as a NetCDF file" in refusal(path)
    assert column(path, "b", "--input-format", "csv") == [2]
    assert "only for a NetCDF" in refusal(path, "--input-format", "csv", "--along", "a")


@pytest.mark.parametrize("name", ["file:///b.nc", "file:///b.nc#mode=zarr,file", " [log]b\\c.nc"])
def test_a_path_is_never_a_url(path, tmp_path, name):
    create(path).close()
    assert "No such file" in refusal(name, cwd=tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    path.rename(tmp_path / name)
    assert len(run(name, cwd=tmp_path)[0]) == 2
