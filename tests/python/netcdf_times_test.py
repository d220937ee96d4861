"""The times of NetCDF files: their units, calendars and dimension."""

import numpy as np
import pytest

from conftest import needs_netcdf
from netcdf_files import add, column, create, netcdf, refusal, run

pytestmark = needs_netcdf


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.nc"


@pytest.mark.parametrize(
    ("units", "value", "wanted"),
    [
        ("days since 1850-01-01 00:00:00", 15.5, "1850-01-16T12:00:00"),
        ("Days  Since 1850-1-1 ", -1, "1849-12-31T00:00:00"),
        ("hours since 1900-01-01 00:00:00.0", 876576, "2000-01-01T00:00:00"),
        ("hours since 1-1-1 00:00:0.0", 17067072.0, "1948-01-01T00:00:00"),
        ("days since -4713-01-01 12:00", 2451545.0, "2000-01-01T12:00:00"),
        ("seconds since 1992-10-8 15:15:42.5 -6:00", 1, "1992-10-08T21:15:43.5"),
        ("seconds since 2020-01-01 00:00:00 0:00", 1, "2020-01-01T00:00:01"),
        ("s since 1970-01-01T00:00:00Z", 1.6e9 + 0.1, "2020-09-13T12:26:40.1"),
        ("minutes since 2000-01-01_06:00:00", np.float32(90), "2000-01-01T07:30:00"),
        ("min since 2000-01-01T05:30+0530", 0, "2000-01-01T00:00:00"),
        ("hr after 2000/03/01 12 UTC", 1, "2000-03-01T13:00:00"),
        ("ms since 20000101T010203Z", 5, "2000-01-01T01:02:03.005"),
        ("microseconds since 2000-01", 5, "2000-01-01T00:00:00.000005"),
        ("nanoseconds since 1970", 1_700_000_000_123_456_789, "2023-11-14T22:13:20.123456789"),
        ("weeks since 2000-01-01", 2, "2000-01-15T00:00:00"),
        ("months since 1960-01-01", 15.5, "1961-04-16T00:00:00"),
        ("months since 2000-01-31", -2, "1999-11-30T00:00:00"),
        ("years since 1850-07-01", 150 + 1 / 12, "2000-08-01T00:00:00"),
        ("day as %Y%m%d.%f", 20010228.25, "2001-02-28T06:00:00"),
        ("days since 0001-01-01", 730121 + 1 / 24, "2000-01-01T01:00:00"),
        ("days since 1850-01-01", np.float32(54786 + 1 / 24), "2000-01-01T01:00:00"),
    ],
)
def test_units_are_read_in_their_many_spellings(path, units, value, wanted):
    create(path, [value], units=units).close()
    assert column(path, "_time") == [f"{wanted}Z"]


@pytest.mark.parametrize(
    "calendar",
    ["standard", "proleptic_gregorian", "julian", "noleap", "365_day", "all_leap", "360_day"],
)
@pytest.mark.parametrize("origin", ["0001-01-01", "1582-10-04 06:00", "2000-02-28"])
def test_dates_keep_their_labels_their_months_and_their_order(path, calendar, origin):
    units = f"hours since {origin}"
    first = netcdf.date2num(netcdf.num2date(0, "days since 1680-01-01", calendar), units, calendar)
    hours = first + np.unique(np.random.default_rng(7).integers(0, 24 * 360 * 580, 5000))
    create(path, hours, units=units, calendar=calendar.upper()).close()
    events, warning = run(path, "SELECT *, epoch_ns(_time) AS ns FROM f")
    assert np.all(np.diff([event["ns"] for event in events]) > 0)
    unreal = 0
    for event, date in zip(events, netcdf.num2date(hours, units, calendar), strict=True):
        label = date.isoformat()
        assert event.get("time_label", event["time"][:-1]) == label
        if event["time"] != f"{label}Z":
            unreal += 1
            assert date.month == 2 and date.day > 28
            assert event["time"][:8] == label[:8] and "T23:59:59.999" in event["time"]
    assert ("the real calendar lacks" in warning) == (unreal > 0)
    assert unreal > 0 or calendar not in ("all_leap", "360_day")


def test_each_month_of_a_360_day_year_has_thirty_days(path):
    create(path, np.arange(360) + 0.5, calendar="360_day").close()
    events, _ = run(path, "SELECT count(*) AS n FROM f GROUP BY date_trunc('month', _time)")
    assert events == [{"n": 30}] * 12


def test_bounds_take_the_units_and_calendar_of_their_time(path):
    with create(path, [59.5], units="days since 2000-01-01", calendar="noleap", bounds="b") as file:
        add(file, "b", "time two", [[59.0, 60.0]], units="days")
        add(file, "peak", "time two", [[-1, 3]], units="hours since 1999-01-01", _FillValue=-1)
        add(file, "never", "time", [-(2**63)], units="nanoseconds since 2001-01-01")
    assert column(path, "never") == [None]
    assert column(path, "b") == [["2000-03-01T00:00:00Z", "2000-03-02T00:00:00Z"]]
    assert column(path, "peak") == [[None, "1999-01-01T03:00:00Z"]]


def test_years_that_no_timestamp_holds_keep_their_numbers_and_labels(path):
    create(path, [31.0, 80_000.0], units="days since 0000-01-01", calendar="noleap").close()
    events, warning = run(path)
    assert events[0] == {"time": 31, "time_label": "0000-02-01T00:00:00"}
    assert "1678 to 2261" in warning and "--time f=EXPR" in warning
    assert "--speed follows" in refusal(path, "--speed", "2")
    assert "needs --time" in refusal(path, "--lateness", "1s")
    sql = "SELECT _time AS t FROM f WHERE time < 100"
    events, _ = run(path, sql, "--time", "to_timestamp(time * 86400)")
    assert events == [{"t": "1970-02-01T00:00:00Z"}]


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"units": "days since launch"}, "do not end with a date"),
        ({"units": "days since 2001-02-30"}, "do not end with a date"),
        ({"units": "days since 01-01-1970"}, "do not end with a date"),
        ({"units": "days since 0000-01-01"}, "do not end with a date"),
        ({"units": "orbits since 2001-01-01"}, "unit of time"),
        ({"calendar": "none"}, "its calendar, 'none'"),
        ({"units": "ps"}, "has no timestamps"),
    ],
)
def test_a_time_that_cannot_be_read_stays_a_number(path, attributes, reason):
    create(path, **attributes).close()
    events, warning = run(path)
    assert events == [{"time": 0}, {"time": 1}] and reason in warning


def test_times_out_of_order_are_not_late(path):
    create(path, [5.0, 0.0, 5.5, 0.5]).close()
    sql = "SELECT count(*) AS n FROM f GROUP BY TUMBLE(INTERVAL 1 DAY)"
    assert run(path, sql) == ([{"n": 2}, {"n": 2}], "")


def test_a_missing_time_is_an_error_with_its_place(path):
    create(path, [0.0, -1.0], _FillValue=-1.0).close()
    events, message = run(path, code=2)
    assert len(events) == 1 and "a.nc, at index 1 of time" in message and "NULL" in message


def test_the_time_need_not_be_named_so_nor_be_a_coordinate(path):
    with netcdf.Dataset(path, "w") as file:
        add(file, "launched", "probe", [1, 2, 3], units="days since 1990-01-01")
        add(file, "seen at", "obs", [0, 1], units="days since 2001-01-01", standard_name="time")
    assert column(path, "day(_time)") == [1, 2]
    assert column(path, "day(_time)", "--along", "probe") == [2, 3, 4]


def test_a_second_time_dimension_is_pointed_out(path):
    with create(path) as file:
        add(file, "time1", "time1", [1, 2, 3], units="days since 2001-01-01")
    events, warning = run(path)
    assert len(events) == 2 and "each has all of 'time1'" in warning


def test_a_file_with_no_time_is_refused_unless_a_dimension_is_named(path):
    with netcdf.Dataset(path, "w") as file:
        add(file, "height", "lat lon", [[1, 2, 3], [4, 5, 6]])
    message = refusal(path)
    assert "no time dimension" in message and "lat, lon" in message and "--along" in message
    assert column(path, "height", "--along", "lon") == [[1, 4], [2, 5], [3, 6]]
    assert "did you mean 'lon'" in refusal(path, "--along", "lonn")
