"""Functions and actions that are written in Python."""

import gc
import weakref

import numpy as np
import pytest
from numpy.typing import NDArray

import dquob


@pytest.fixture(params=[0, 2], ids=["inline", "workers"])
def node(request):
    with dquob.Node(workers=request.param) as made:
        yield made


def run(node, sql, events, gaps=None):
    with node.advertise("a", events[0]) as out:
        results = node.subscribe(sql, on_gap="raise" if gaps is None else gaps.append)
        for event in events:
            out.publish(event)
    return list(results)


def test_every_type_crosses_both_ways(node):
    kinds = [bool, int, float, str, np.datetime64]
    kinds += [NDArray[np.int64], NDArray[np.float32], NDArray[np.float64]]
    values = [True, 2**62 + 1, 0.1, "å", np.datetime64(5, "ns")]
    values += [np.array([1, 2]), np.array([0.5], np.float32), np.array([0.1])]
    seen = {}
    for i, kind in enumerate(kinds):
        node.register_function(
            lambda value, i=i: seen.setdefault(f"v{i}", value),
            name=f"f{i}",
            arguments=[kind],
            result=kind,
        )
    event = {f"v{i}": value for i, value in enumerate(values)}
    calls = ", ".join(f"f{i}(v{i}) AS v{i}" for i in range(len(kinds)))
    [result] = run(node, f"SELECT {calls} FROM a", [event])
    assert result == event and result == seen


def test_annotations_say_which_arguments_may_be_null(node):
    @node.register_function(pure=True)
    def scale(x: "float", by: float | None) -> float | None:
        return None if x == 0 else x * (by or 10)

    events = [{"x": 2, "by": 3}, {"x": 2}, {"by": 3}, {"x": 0}]
    results = run(node, 'SELECT scale(x, "by") AS y FROM a', events)
    assert [result["y"] for result in results] == [6, 20, None, None]
    with pytest.raises(TypeError, match="argument 1 must be annotated"):
        node.register_function(lambda x: x, name="bare")


def test_registering_again_replaces_a_function_for_what_starts_afterwards(node):
    rule = "CREATE OR REPLACE RULE r IF SELECT f(x) + f(100) AS y FROM a"
    queries = ["SELECT f(x) + f(100) AS y FROM a", "SELECT sum(f(x)) + f(100) AS y FROM a"]
    with node.advertise("a", {"x": int}) as out:
        readers = []
        for factor in (2, 3):
            node.register_function(
                lambda x, factor=factor: factor * x,
                name="f",
                arguments=[int],
                result=int,
                pure=True,
            )
            node.deploy(rule)
            readers += [node.subscribe(sql) for sql in queries]
        readers.append(node.subscribe("SELECT * FROM r"))
        out.publish({"x": 1})
    assert [next(reader)["y"] for reader in readers] == [202, 202, 303, 303, 303]


def test_a_query_whose_function_was_replaced_keeps_its_parameters(node):
    node.register_function(lambda x: x, name="f", arguments=[int], result=int)
    with node.advertise("a", {"x": int}) as out:
        old = node.subscribe("SELECT f(x) + $k AS y FROM a", parameters={"k": 10})
        other = node.subscribe("SELECT x + $k AS fy FROM a", parameters={"k": 10})
        node.register_function(lambda x: "text", name="F", arguments=[int], result=str)
        with pytest.raises(dquob.FailedPreconditionError, match="subscribe again"):
            old.set_parameters(k=20)
        other.set_parameters(k=20)
        out.publish({"x": 1})
    assert (next(old)["y"], next(other)["fy"]) == (11, 21)


def test_registering_again_replaces_an_action_but_nothing_of_the_node(node):
    with node.advertise("a", {"x": int}) as out:
        for name, x in (("old", 1), ("new", 2)):
            node.register_action(lambda _, x=x: {"x": x}, name="put", pure=True)
            node.deploy(f"CREATE RULE {name} IF SELECT * FROM a THEN FUNC put()")
        readers = [node.subscribe(f"SELECT * FROM {name}") for name in ("old", "new")]
        out.publish({"x": 0})
    assert [next(reader)["x"] for reader in readers] == [1, 2]
    with dquob.Node() as other, pytest.raises(dquob.AlreadyExistsError):
        other.register_function(lambda: 1, name="window_rows", arguments=[], result=int)


def test_a_function_that_fails_costs_one_event(node):
    @node.register_function
    def inverse(x: int) -> int:
        return {1: "one", 2: 2**70}.get(x) or 12 // x

    gaps = []
    events = [{"x": x} for x in (0, 3, 1, 4, 2, 6)]
    results = run(node, "SELECT inverse(x) AS y FROM a", events, gaps)
    assert [result["y"] for result in results] == [4, 3, 2]
    assert [gap.reason for gap in gaps] == ["action_failed"] * 3
    assert "ZeroDivisionError" in str(gaps[0]) and "in inverse, line" in str(gaps[0])
    assert "TypeError" in str(gaps[1]) and "64 bits" in str(gaps[2])


def test_an_action_forwards_drops_replaces_and_fails(node):
    @node.register_action
    def shuffle(event, factor):
        x = event["x"]
        if x == 4:
            raise RuntimeError("no fours")
        return [event, None, {"x": x * factor}, (event for _ in "ab"), None, event, [event, 5]][x]

    gaps = []
    rule = "CREATE RULE r IF SELECT * FROM a THEN FUNC shuffle(10)"
    results = run(node, rule, [{"x": x} for x in range(7)], gaps)
    assert [(result["x"], result.sequence) for result in results] == [
        (0, 0), (20, 2), (3, 3), (3, 3), (5, 5),
    ]  # fmt: skip
    assert "RuntimeError: no fours" in str(gaps[0]) and "not int" in str(gaps[1])


def test_a_class_gives_each_rule_its_own_state_and_a_new_type(node):
    class Total:
        def __init__(self, start):
            self.sum = start

        def __call__(self, event):
            self.sum += event["v"].sum()
            return {"sum": self.sum}

    node.register_action(Total, name="total", output={"sum": float})
    with node.advertise("a", {"v": [float]}) as out:
        rule = "CREATE RULE r IF SELECT * FROM a THEN FUNC total({})"
        both = [node.subscribe(rule.format(start)) for start in (0, 100)]
        with pytest.raises(ValueError, match=r"TypeError: .*start"):
            node.subscribe(rule.format(""))
        for _ in range(2):
            out.publish({"v": [1, 2]})
    assert [[event["sum"] for event in one] for one in both] == [[3, 6], [103, 106]]


def test_wrong_arguments_refuse_the_rule(node):
    node.register_action(lambda event: event, name="keep")
    with pytest.raises(ValueError, match="too many"):
        run(node, "CREATE RULE r IF SELECT * FROM a THEN FUNC keep(1)", [{"x": 1}])


@pytest.mark.parametrize("call", [dquob.Node.stats, dquob.Node.close])
def test_waiting_for_its_own_node_is_an_error_and_no_deadlock(node, call):
    node.register_action(lambda event: call(node), name="ask")
    with pytest.raises(dquob.GapError, match="its own node"):
        run(node, "CREATE RULE r IF SELECT * FROM a THEN FUNC ask", [{"x": 1}])


def test_ctrl_c_inside_a_function_reaches_the_caller():
    def interrupted(x: int) -> bool:
        raise KeyboardInterrupt

    with dquob.Node(workers=0) as node:
        node.register_function(interrupted)
        with pytest.raises(KeyboardInterrupt):
            run(node, "SELECT * FROM a WHERE interrupted(x)", [{"x": 1}])


def test_a_closed_node_lets_go_of_its_functions():
    with dquob.Node() as node:

        def same(x: int, *, owner=node) -> int:
            return x

        alive = weakref.ref(node.register_function(same))
        assert run(node, "SELECT same(x) AS x FROM a", [{"x": 1}]) == [{"x": 1}]
    del same, node
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("call", ["publish", "advance", "drop"])
def test_a_function_may_use_or_drop_a_publisher_of_its_own_node(node, call):
    # The collector can drop one at any time.
    held = [node.advertise("log", {"x": int})]
    marks = []
    logged = node.subscribe("SELECT x + 1 AS y FROM log", on_progress=marks.append)

    @node.register_function
    def note(x: int) -> int:
        if call == "publish":
            held[0].publish({"x": x})
        elif call == "advance":
            held[0].advance(step=5)
        else:
            held.clear()
        return x

    assert run(node, "SELECT note(x) AS x FROM a", [{"x": 1}]) == [{"x": 1}]
    if call == "drop":
        with pytest.raises(dquob.UnavailableError):
            next(logged)
        return
    held[0].close()
    assert list(logged) == ([{"y": 2}] if call == "publish" else [])
    assert call == "publish" or marks[-1].step == 5


def test_an_array_result_is_never_reinterpreted(node):
    arrays = [np.array([2**63 - 1], "u8"), np.array([2**63], "u8"), np.array([1], "M8[s]")]

    @node.register_function
    def pick(x: int) -> NDArray[np.int64]:
        return arrays[x]

    gaps = []
    results = run(node, "SELECT pick(x) AS v FROM a", [{"x": x} for x in range(3)], gaps)
    assert results == [{"v": [2**63 - 1]}]
    assert "64 bits" in str(gaps[0]) and "not times" in str(gaps[1])
