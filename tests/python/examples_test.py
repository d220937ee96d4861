"""The programs in examples/python/."""

import importlib.util
import sys
import unittest.mock

import numpy as np
import pytest

from conftest import ANY_PORT, BUILD, PATIENCE, ROOT, finish

EXAMPLES = ROOT / "examples" / "python"
netcdf = pytest.importorskip("netCDF4")
pytest.importorskip("matplotlib").use("Agg")


def load(name):
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / f"{name}.py")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


replay_netcdf, viewer = load("replay_netcdf"), load("viewer")


@pytest.fixture
def dataset(tmp_path):
    with netcdf.Dataset(tmp_path / "a.nc", "w") as made:
        for name, size in {"time": None, "y": 2, "x": 3, "letters": 4}.items():
            made.createDimension(name, size)
        time = made.createVariable("time", "f8", ["time"])
        time.setncatts({"units": "days since 2001-02-28", "calendar": "360_day"})
        time[:] = [0.5, 2]
        yield made


def replayed(variable, along=None):
    replay = replay_netcdf.Replay(variable, along)
    schema = replay.schema()
    return [schema.record(replay.event(index)) for index in range(len(replay))]


def test_packed_values_are_unpacked_and_fills_become_nan(dataset):
    packed = dataset.createVariable("t", "i2", ["y", "time", "x"], fill_value=-99)
    packed.setncatts({"scale_factor": np.float32(0.5), "add_offset": np.float32(270)})
    packed.set_auto_maskandscale(False)
    packed[:] = [[[0, 1, 2], [-99] * 3], [[3, -99, 5], [-99] * 3]]
    packed.set_auto_maskandscale(True)
    first, second = replayed(packed)
    expected = [[270, 270.5, 271], [271.5, np.nan, 272.5]]
    assert np.array_equal(first["data"], expected, equal_nan=True)
    assert second["data"].shape == (2, 3) and np.isnan(second["data"]).all()
    assert (first["coordinate"], first["time"]) == (0.5, np.datetime64("2001-02-28T12"))
    assert (second["index"], second["time"]) == (1, None)  # The 30th of February.
    assert [record["data"].shape for record in replayed(packed, "x")] == [(2, 2)] * 3


@pytest.mark.parametrize("dtype", ["i1", "u8", "f4", "f8"])
@pytest.mark.parametrize("dimensions", ["", "x", "y x", "time y x", "time letters y x"])
def test_any_rank_and_type_of_number(dataset, dtype, dimensions):
    variable = dataset.createVariable("v", dtype, dimensions.split(), fill_value=3)
    values = (np.arange(variable.size) % 4).astype(dtype).reshape(variable.shape)
    variable[...] = values
    for record, wanted in zip(replayed(variable), np.atleast_1d(values), strict=True):
        if dtype[0] == "f":
            assert np.array_equal(record["data"], np.where(wanted == 3, np.nan, wanted), True)
        else:
            assert np.array_equal(record["data"], wanted)
            assert np.array_equal(record.get("missing", False), wanted == 3)


@pytest.mark.parametrize("dimensions", [[], ["y"]])
@pytest.mark.parametrize("dtype", ["i4", "f4"])
def test_a_lone_missing_value_is_null(dataset, dtype, dimensions):
    assert replayed(dataset.createVariable("v", dtype, dimensions))[0]["data"] is None


def test_text_ragged_and_compound_variables(dataset):
    names = dataset.createVariable("names", str, ["y"])
    names[:] = np.array(["Oslo", "Tromsø"], object)
    assert [record["data"] for record in replayed(names)] == ["Oslo", "Tromsø"]
    title = dataset.createVariable("title", str, [])
    title[0] = "Ozone"
    assert replayed(title)[0]["data"] == "Ozone"

    codes = dataset.createVariable("codes", "S1", ["y", "x", "letters"])
    codes[0] = np.array(["a", "bcde", ""], "S4").view("S1").reshape(3, 4)
    assert [record["data"] for record in replayed(codes)] == [["a", "bcde", ""], [""] * 3]
    word = dataset.createVariable("word", "S1", ["letters"])
    word[:2] = [b"h", b"i"]
    assert replayed(word)[0]["data"] == "hi"

    ragged = dataset.createVariable("ragged", dataset.createVLType("i4", "ints"), ["y"])
    ragged[0], ragged[1] = np.array([1], "i4"), np.array([2, 3], "i4")
    assert [record["data"]["items"].tolist() for record in replayed(ragged)] == [[1], [2, 3]]

    dtype = np.dtype([("speed", "f4"), ("towards", "i2", 2), ("mast", "S1", 3)])
    wind = dataset.createVariable("wind", dataset.createCompoundType(dtype, "w"), ["y", "x"])
    wind.set_auto_chartostring(False)
    wind[:] = np.array([[(1.5, [2, 3], [b"n", b"e", b""])] * 3] * 2, wind.dtype)
    cell = replayed(wind)[1]["data"][2]
    assert (cell["speed"], cell["towards"].tolist(), cell["mast"]) == (1.5, [2, 3], "ne")


def replay(start, *arguments):
    return start(sys.executable, EXAMPLES / "replay_netcdf.py", *arguments, "--listen", ANY_PORT)


def test_real_ozone_is_replayed_and_reduced_at_the_source(start, node):
    path = ROOT.parent / "shared" / "data" / "ozone.nc"
    if not path.exists():
        pytest.skip("no ozone.nc")
    process = replay(start, path, "o3")
    level = "reshape(data, data_shape)[10, :, :]"
    sql = f"SELECT time, array_max({level}) AS peak FROM o3"
    events = list(node.subscribe(process.stdout.readline().split()[0], sql, placement="source"))
    with netcdf.Dataset(path) as dataset:
        assert [event["peak"] for event in events] == dataset["o3"][:, 10].max((1, 2)).tolist()
    assert events[0]["time"].astype("M8[M]") == np.datetime64("1850-01")
    assert finish(process) == (0, "", "")


def test_a_wrong_variable_is_explained(start, tmp_path):
    with netcdf.Dataset(tmp_path / "b.nc", "w") as dataset:
        dataset.createVariable("o3", "f4")
    assert finish(replay(start, tmp_path / "b.nc", "co2")) == (
        1, "", "replay_netcdf: no variable 'co2' in ['o3']\n",
    )  # fmt: skip


def drag(shown, start, end):
    from matplotlib.backend_bases import MouseEvent

    canvas = shown.figure.canvas
    canvas.draw()
    for name, at in [("button_press", start), ("motion_notify", end), ("button_release", end)]:
        event = MouseEvent(f"{name}_event", canvas, *shown.whole.transData.transform(at), button=1)
        canvas.callbacks.process(event.name, event)


def test_dragging_a_box_changes_what_the_source_sends(source, node):
    grid = np.arange(2 * 100 * 200, dtype=np.float32).reshape(2, 100, 200)
    out = source.advertise("grid", {"data": grid}, retain=True)
    out.publish({"data": grid})
    where = viewer.Grid("grid", "data", "data_shape", [1], (0, 20, -5, 5))
    shown = viewer.Viewer(node, source.endpoints[0], where)

    def sent():
        [subscriber] = [one for one in source.stats()["subscribers"] if "region" in one["text"]]
        return subscriber["counters"]["bytes_out"]

    for start, end, region in [
        ((10.05, -0.95), (14.95, 2.95), grid[1, 40:80, 100:150]),
        ((6.95, 4.45), (4.05, 1.05), grid[1, 60:95, 40:70]),
    ]:
        drag(shown, start, end)
        before = sent()
        out.publish({"data": grid})
        shown.catch_up()
        assert np.array_equal(shown.part.images[0].get_array(), region)
        assert 0 < sent() - before - region.nbytes < 4000
    assert shown.part.images[0].get_extent() == pytest.approx([4, 7, 1, 4.5])
    assert np.array_equal(shown.whole.images[0].get_array(), grid[1, ::7, ::7])
    assert shown.part.images[0].get_clim() == (grid[1, 0, 0], grid[1, 98, 196])
    out.close()
    assert not shown.update(PATIENCE)


def test_the_window_follows_the_stream_until_it_fails(source, node, monkeypatch):
    out = source.advertise("grid", {"data": np.zeros((1, 1))}, retain=True)
    out.publish({"data": np.full((2, 3), np.nan)})
    shown = viewer.Viewer(node, source.endpoints[0], viewer.Grid("grid", "data", "data_shape", []))
    timer = unittest.mock.Mock()
    monkeypatch.setattr(shown.figure.canvas, "new_timer", lambda interval: timer)
    monkeypatch.setattr(viewer.plt, "show", lambda: None)
    shown.show()
    out.publish({"data": np.ones((2, 3))})
    out.close("the model $crashed")
    while not timer.stop.called:
        timer.add_callback.call_args.args[0]()
    shown.figure.canvas.draw()
    assert shown.event.step == 1 and "the model $crashed" in shown.figure.texts[0].get_text()


def test_the_viewer_pictures_the_built_in_model(start, tmp_path):
    model = start(BUILD / "cli" / "dquob", "demo", "--listen", f"ipc://{tmp_path}/model")
    options = ["--box", -150, -30, -80, -30, "--save", tmp_path / "a.png"]
    status, _, errors = finish(
        start(sys.executable, EXAMPLES / "viewer.py", f"ipc://{tmp_path}/model", *options)
    )
    assert status == 0, errors
    pixels = viewer.plt.imread(tmp_path / "a.png")
    across = pixels.shape[1]
    for middle in (
        pixels[60:120, across // 8 : across // 3],
        pixels[60:180, across * 5 // 9 : across * 7 // 9],
    ):
        assert len(np.unique(middle.reshape(-1, 4), axis=0)) > 4
    model.terminate()
    finish(model)


def test_the_built_in_model_can_end(start, tmp_path):
    model = start(BUILD / "cli" / "dquob", "demo", "--listen", f"ipc://{tmp_path}/m", "--days", 1)
    assert finish(model) == (0, "", "")


def test_the_viewer_ignores_no_option(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["viewer.py", "--field", "wind"])
    with pytest.raises(SystemExit):
        viewer.main()
    assert "need --channel" in capsys.readouterr().err
