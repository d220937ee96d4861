"""Ctrl-C, exit and fork, each in a process of its own."""

import signal

import pytest

import dquob
from conftest import finish

SETUP = """
node = dquob.Node("tcp://127.0.0.1:*")
out = node.advertise("a", {"x": int}, allow_blocking=True)
events = node.subscribe("SELECT * FROM a", queue_bytes=1)
"""


def test_ctrl_c_ends_every_wait_and_leaves_the_node_working(script):
    waits = [
        "next(events)",
        "out.wait_for_subscribers(2)",
        "node.wait_for_subscribers(2)",
        "node.subscribe('SELECT * FROM never', timeout=None)",
        "node.deploy('CREATE VIEW v AS SELECT * FROM never', timeout=None)",
        "[out.publish({'x': x}) for x in (1, 2)]",
    ]
    # The timer starts inside the `try`, and with no forced switches only a wait can let it run.
    child = script(f"""{SETUP}
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.setswitchinterval(1000)
for wait in [{", ".join(f"lambda: {wait}" for wait in waits)}]:
    try:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        wait()
    except KeyboardInterrupt:
        print("interrupted")
out.close()
print([event["x"] for event in events])
""")
    status, out, errors = finish(child)
    assert (status, errors) == (0, "")
    assert out.splitlines()[:-1] == ["interrupted"] * len(waits)
    assert out.splitlines()[-1] in ("[1]", "[]")


def test_ctrl_c_ends_a_script_and_tells_its_subscribers(script, node):
    child = script("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with dquob.Node("tcp://127.0.0.1:*") as node, node.advertise("a", {"x": int}) as out:
            print(node.endpoints[0])
            out.wait_for_subscribers(2)
    """)
    events = node.subscribe(child.stdout.readline().strip(), "SELECT * FROM a")
    child.send_signal(signal.SIGINT)
    with pytest.raises(dquob.AbortedError, match="KeyboardInterrupt"):
        next(events)
    assert finish(child)[0] == -signal.SIGINT


def test_exit_delivers_what_was_published(script, node):
    child = script("""
        node = dquob.Node("tcp://127.0.0.1:*")
        print(node.endpoints[0])
        with node.advertise("a", {"x": int}, allow_blocking=True) as out:
            out.wait_for_subscribers()
            for x in range(5000):
                out.publish({"x": x})
    """)
    events = node.subscribe(child.stdout.readline().strip(), "SELECT * FROM a")
    assert [event["x"] for event in events] == list(range(5000))
    assert finish(child) == (0, "", "")


@pytest.mark.parametrize("workers", [0, 2])
def test_exit_is_clean_with_threads_and_callbacks_at_work(script, workers):
    child = script(f"""
        import numpy
        node = dquob.Node("tcp://127.0.0.1:*", workers={workers})
        other = dquob.Node()
        busy = threading.Semaphore(0)

        @node.register_function
        def odd(x: int) -> bool:
            return x % 2 == 1

        @node.register_action
        def keep(event):
            busy.release()
            return event

        out = node.advertise("a", {{"x": int, "v": [float]}}, allow_blocking=True)
        node.deploy("CREATE RULE r IF SELECT * FROM a WHERE odd(x) THEN FUNC keep")
        near = node.subscribe("SELECT * FROM r")
        far = other.subscribe(node.endpoints, "SELECT * FROM r")
        silent = node.subscribe("SELECT * FROM a WHERE x < 0")
        kept = {{}}

        def read(events):
            for event in events:
                kept[events] = event["v"]

        def write():
            for x in range(10**9):
                out.publish({{"x": x, "v": numpy.ones(10)}})

        jobs = [(read, near), (read, far), (read, silent), (write,), (node.wait_for_subscribers, 9)]
        for job, *arguments in jobs:
            threading.Thread(target=job, args=arguments, daemon=True).start()
        for _ in range(200):
            busy.acquire()
        sys.exit(3)
    """)
    assert finish(child) == (3, "", "")


def test_a_thread_that_wakes_after_exit_does_no_harm(script):
    child = script(f"""{SETUP}
out.close()
def spin():
    while True:
        events.receive()
for _ in range(3):
    threading.Thread(target=spin, daemon=True).start()
""")
    assert finish(child) == (0, "", "")


def test_a_forked_child_is_told_and_can_exit(script):
    child = script(f"""{SETUP}
import warnings
warnings.simplefilter("ignore")
if os.fork() == 0:
    for call in (dquob.Node, lambda: out.publish({{"x": 0}})):
        try:
            call()
        except dquob.FailedPreconditionError as error:
            print("fork" in str(error))
    sys.exit(4)
print(os.waitstatus_to_exitcode(os.wait()[1]))
out.publish({{"x": 1}})
print(next(events)["x"])
""")
    assert finish(child) == (0, "True\nTrue\n4\n1\n", "")


def test_a_child_forked_after_close_can_have_a_node(script):
    child = script("""
        import warnings
        warnings.simplefilter("ignore")
        def exchange():
            with dquob.Node("tcp://127.0.0.1:*") as source, dquob.Node() as sink:
                out = source.advertise("a", {"x": int}, retain=True)
                out.publish({"x": 1})
                events = sink.subscribe(source.endpoints, "SELECT * FROM a")
                print(next(events)["x"])
        exchange()
        if os.fork() == 0:
            exchange()
        else:
            os.wait()
    """)
    assert finish(child) == (0, "1\n1\n", "")
