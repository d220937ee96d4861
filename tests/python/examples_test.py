"""The programs in examples/python/."""

import importlib.util
import sys
import unittest.mock

import numpy as np
import pytest

from conftest import BUILD, PATIENCE, ROOT, finish

EXAMPLES = ROOT / "examples" / "python"
pytest.importorskip("matplotlib").use("Agg")


def load(name):
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / f"{name}.py")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


viewer = load("viewer")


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
