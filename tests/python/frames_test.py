import io

import numpy as np
import pytest

import dquob

pandas = pytest.importorskip("pandas")

ROW = {"n": 2**60 + 1, "ok": True, "x": np.float32(0.5), "s": "a", "t": np.datetime64(1, "ns")}
DTYPES = ["Int64", "boolean", "float32", "object", "datetime64[ns, UTC]"]


def test_columns_take_their_types_from_the_schema(node):
    with node.advertise("a", ROW) as out:
        every, none = (node.subscribe(f"SELECT * FROM a {rest}") for rest in ("", "WHERE n = 0"))
        out.publish(ROW)
        out.publish({"n": pandas.NA, "t": pandas.NaT})
    frame, empty = every.to_pandas(), none.to_pandas()
    assert [str(dtype) for dtype in frame.dtypes] == DTYPES == [str(one) for one in empty.dtypes]
    assert frame["n"][0] == ROW["n"] and frame["t"][0] == pandas.Timestamp(1, tz="UTC")
    assert frame.iloc[1].isna().all() and empty.empty


def test_arrays_are_cells_and_the_envelope_is_optional(node):
    with node.advertise("a", {"v": np.zeros((1, 1))}, producer="p") as out:
        events = node.subscribe("SELECT * FROM a")
        for step in (4, 5):
            out.publish({"v": np.full((2, 2), step)}, step=step)
    frame = events.to_pandas(envelope=True)
    assert frame["v"][1].tolist() == [[5, 5], [5, 5]]
    assert frame[["_step", "_seq", "_source"]].values.tolist() == [[4, 0, "p"], [5, 1, "p"]]


def test_a_limit_a_timeout_and_an_error_lose_no_rows(node):
    out = node.advertise("a", {"x": int})
    events = node.subscribe("SELECT * FROM a")
    for x in range(3):
        out.publish({"x": x})
    assert events.to_pandas(2)["x"].tolist() == [0, 1]
    assert events.to_pandas(timeout=0.01)["x"].tolist() == [2]
    out.publish({"x": 3})
    out.close("broken")
    with pytest.raises(dquob.AbortedError, match="broken") as caught:
        events.to_pandas(timeout=1000)
    assert caught.value.partial["x"].tolist() == [3]


def test_a_frames_rows_and_columns_can_be_published(node):
    times = pandas.to_datetime([1, 2], utc=True)
    frame = pandas.DataFrame({"site": ["Oslo", "Bern"], "ppb": [31.5, 82], "t": times})
    rows = frame.to_dict("records")
    with node.advertise("a", rows[0]) as out:
        events = node.subscribe("SELECT * FROM a")
        for _, row in frame.iterrows():
            out.publish(row)
    assert events.to_pandas().to_dict("records") == rows
    columns = {"ppb": frame["ppb"]}
    assert dquob.Schema.infer(columns).record(columns)["ppb"].tolist() == [31.5, 82]


def test_an_interrupt_loses_no_rows(node):
    def interrupt(progress):
        if progress.step == 7:
            raise KeyboardInterrupt

    out = node.advertise("a", {"x": int})
    events = node.subscribe("SELECT * FROM a", on_progress=interrupt)
    out.publish({"x": 1})
    out.advance(step=7)
    with pytest.raises(KeyboardInterrupt) as caught:
        events.to_pandas(timeout=1000)
    assert caught.value.partial["x"].tolist() == [1]


def test_an_action_may_give_a_row(node):
    node.register_action(lambda event: pandas.Series({"x": event["x"] + 1}), name="more")
    with node.advertise("a", {"x": int}) as out:
        events = node.subscribe("CREATE RULE r IF SELECT * FROM a THEN FUNC more")
        out.publish({"x": 1})
    assert list(events) == [{"x": 2}]


CELLS = "site,count,at,ok,ppb\nBern,3,2024-01-02,true,1.5\n,,,,\n"


@pytest.mark.parametrize(
    "rows",
    [
        lambda frame: (row for _, row in frame.iterrows()),
        lambda frame: frame.itertuples(index=False),
        lambda frame: frame.to_dict("records"),
    ],
    ids=["series", "tuples", "dicts"],
)
def test_an_empty_cell_is_null(node, rows):
    frame = pandas.read_csv(io.StringIO(CELLS), parse_dates=["at"])
    types = {"site": str, "count": int, "at": np.datetime64, "ok": bool, "ppb": float}
    with node.advertise("a", types) as out:
        events = node.subscribe("SELECT * FROM a")
        for row in rows(frame):
            out.publish(row)
    full, empty = (event.to_dict() for event in events)
    assert list(full.values()) == ["Bern", 3, np.datetime64("2024-01-02"), True, 1.5]
    assert pandas.isna(empty.pop("ppb")) and set(empty.values()) == {None}


def test_an_empty_cell_is_refused_where_nothing_can_be_null(node):
    out = node.advertise("a", dquob.Schema.parse("table T { n: int; v: [int]; } root_type T;"))
    for event in ({"n": np.nan}, {"n": np.float32("nan")}, {"v": [1, np.nan]}):
        with pytest.raises(ValueError, match="cannot be NULL"):
            out.publish(event)


def test_a_frame_gives_its_columns_types(node):
    frame = pandas.read_csv(io.StringIO(CELLS), dtype={"count": "Int16"}).iloc[::-1]
    frame["at"] = pandas.to_datetime(frame["at"], utc=True)
    same = {"site": str, "count": np.int16, "at": np.datetime64, "ok": bool, "ppb": float}
    assert node.advertise("a", frame).schema.text == dquob.Schema.infer(same).text
    with pytest.raises(TypeError, match=r"^a schema is .* not list"):
        node.advertise("b", ["site", "ppb"])
