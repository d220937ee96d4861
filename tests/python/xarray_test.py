"""Publishing xarray's objects, and collecting events into them."""

import numpy as np
import pytest

import dquob
from conftest import ANY_PORT, BUILD, finish, needs_netcdf

xarray = pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def model():
    numbers = np.random.default_rng(3)
    return xarray.Dataset(
        {
            "t": (("time", "lon", "lat"), numbers.random((3, 4, 4), np.float32)),
            "ice": (("time", "lat", "band"), numbers.integers(0, 9, (3, 4, 2))),
            "zonal": (("time", "lat"), numbers.random((3, 4))),
            "total": ("time", np.float32([1, np.nan, 3])),
        },
        {
            "time": np.array(["1850-01-16", "1850-02-15", "1850-03-16"], "M8[ns]"),
            "lat": [-60.0, -20.0, 20.0, 60.0],
            "lon": [0, 90, 180, 270],
            "band": ["red", "blue"],
            "area": (("lon", "lat"), numbers.random((4, 4))),
            "height": 2.0,
        },
    )


def steps(labelled):
    return [labelled.isel(time=index) for index in range(labelled.sizes["time"])]


def results(node, events, sql="SELECT * FROM m", schema=None):
    with node.advertise("m", events[0] if schema is None else schema) as channel:
        subscription = node.subscribe(sql)
        for event in events:
            channel.publish(event)
    return subscription


def test_a_dataset_comes_back_as_it_was_published(node, model):
    got = results(node, steps(model)).to_xarray()
    xarray.testing.assert_identical(got, model)
    assert {name: got[name].dtype for name in got} == {name: model[name].dtype for name in model}


def test_one_event_may_hold_every_time(node, model):
    subscription = results(node, [model, model])
    xarray.testing.assert_identical(next(subscription).to_xarray(), model)
    assert subscription.to_xarray()["t"].dims == ("event", "time", "lon", "lat")


def test_an_array_has_the_layout_of_a_netcdf_file_and_its_time(node, model):
    [event] = results(node, [model["zonal"][1].rename(None)])
    assert event.time == model["time"].values[1]
    assert event == {
        "time": event.time, "lat": model["lat"].values, "height": 2,
        "data": model["zonal"].values[1], "data_shape": [4], "data_dims": ["lat"],
        "data_coords": ["time", "height"],
    }  # fmt: skip


def test_a_query_gives_the_coordinates_that_it_selects(node, model):
    sql = """SELECT reshape(t, t_shape)[:3, lat > 0] AS t, [3, 2] AS t_shape, lat[lat > 0] AS lat,
        lon[:3] AS lon FROM m"""
    got = results(node, steps(model), sql).to_xarray()
    xarray.testing.assert_identical(got, model[["t"]].reset_coords(drop=True).isel(
        lon=slice(3), lat=slice(2, None)
    ))  # fmt: skip


def test_a_vector_of_results_is_not_taken_for_a_coordinate(node, model):
    got = results(node, steps(model)[:1], "SELECT zonal, lat FROM m").to_xarray()
    assert got["zonal"].dims == ("time", "lat") and set(got.coords) == {"time", "lat"}


def test_axes_of_one_length_are_guessed_with_a_warning_unless_they_are_named(node, model):
    first, second = results(node, steps(model)[:2], "SELECT lat, lon, t, t_shape FROM m")
    with pytest.warns(UserWarning, match="select t_dims too"):
        assert first.to_xarray()["t"].dims == ("lat", "lon")
    assert second.to_xarray(dims={"t": ["lon", "lat"]})["t"].sel(lon=90, lat=60) == model.t[1, 1, 3]
    for dims, problem in [({"t": ["lat"]}, "has the shape"), ({"u": []}, "no field 'u'")]:
        with pytest.raises(dquob.InvalidArgumentError, match=problem):
            first.to_xarray(dims=dims)


def test_plain_events_with_nulls_lie_along_any_dimension(node):
    events = [{"run": 7, "n": 1, "big": 2**60 + 1, "v": np.ones((1, 2)), "s": "a"}, {"run": 9}]
    got = results(node, events).to_xarray(dim="run")
    assert got["run"].values.tolist() == [7, 9] and got["v"].dims == ("run", "v_dim_0", "v_dim_1")
    assert np.array_equal(got["n"], [1, np.nan], True) and np.isnan(got["v"][1]).all()
    assert (got["big"].values.tolist(), got["s"].values.tolist()) == (
        [2**60 + 1, None],
        ["a", None],
    )


def test_no_events_give_an_empty_dataset(node, model):
    got = results(node, steps(model), "SELECT * FROM m WHERE total > 99").to_xarray()
    assert got.sizes == {"time": 0} and "t" in got


@pytest.mark.parametrize(
    ("lat", "problem"), [([1, 2, 3], "the shape"), ([1, 3], "differs between")]
)
def test_events_that_do_not_stack_are_refused_and_kept(node, lat, problem):
    events = [xarray.DataArray(one, {"lat": one}, name="v") for one in ([1, 2], lat)]
    with pytest.raises(dquob.InvalidArgumentError, match=problem) as raised:
        results(node, events).to_xarray()
    assert raised.value.partial[1].to_xarray()["v"].identical(events[1])


def test_a_schema_chooses_among_coordinates_but_must_have_each_variable(model):
    schema = dquob.Schema.parse("table T { zonal: [float]; lat: [float]; }")
    assert schema.record(model["zonal"][0])["lat"].tolist() == [-60, -20, 20, 60]
    with pytest.raises(dquob.InvalidArgumentError, match="total"):
        schema.record(model[["zonal", "total"]].isel(time=0))


def test_durations_bytes_and_stacked_dimensions_are_published(node):
    lead = np.array([90], "m8[m]").astype("m8[ns]")
    array = xarray.DataArray([[[1, 2]]], {"lead": lead, "a": [b"x"], "b": [5, 6]}, name="v")
    [event] = results(node, [array.stack(cell=["a", "b"])])
    assert (event["lead"].tolist(), event["a"], event["b"].tolist()) == ([5400], ["x", "x"], [5, 6])


@needs_netcdf
@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_a_file_gives_the_same_through_the_tool_as_through_xarray(
    node, start, tmp_path, model, calendar
):
    pytest.importorskip("netCDF4")
    model["time"] = ("time", [0, 1.5, 2], {"units": "days since 2001-02-28", "calendar": calendar})
    model.to_netcdf(tmp_path / "m.nc")
    tool = start(BUILD / "cli" / "dquob", "pub", f"m={tmp_path}/m.nc", "--listen", ANY_PORT)
    got = node.subscribe(tool.stdout.readline().strip(), "SELECT * FROM m").to_xarray()
    assert finish(tool)[0] == 0
    with xarray.open_dataset(tmp_path / "m.nc") as opened, dquob.Node() as other:
        wanted = results(other, steps(opened)).to_xarray()
    xarray.testing.assert_identical(got.drop_vars("time_label", errors="ignore"), wanted)
