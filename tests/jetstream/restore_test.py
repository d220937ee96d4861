"""A server is restored from a backup, and so gives the sequences of lost messages to new ones."""

import signal

from nats_rig import NatsTest
from nats_servers import until

ALL = "SELECT n FROM ns"
COPY = "CREATE VIEW copy AS SELECT n FROM ns"
RESTORED = "restored from a backup"
PATIENT = "--lease", "100s"
# Enough messages to pass the place of any reader of the lost history.
MANY = range(100, 9000)


class RestoreTest(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve_nats()
        self.schema = "--schema", "ns=" + self.write("ns.fbs", "table Row { n: long; }")

    def run_of(self, numbers, *more):
        self.store(self.events_file("ns", ({"n": n} for n in numbers)), *self.schema, *more)

    def open_run(self, n):
        source = self.start("pub", "ns=-", *self.schema, "--to", self.nats, *PATIENT)
        source.feed({"n": n})
        self.until_stored("ns", n)
        return source

    def back_up(self, server):
        server.back_up()
        server.start()

    def restore(self, server):
        server.restore()
        server.start()

    def rest_of_a_connected_reader(self, later, expires=False):
        self.run_of([0])
        self.back_up(self.server)
        source = self.open_run(1)
        reader = self.follow(ALL, *PATIENT)
        self.assertEqual([reader.event(), reader.event()], [{"n": 0}, {"n": 1}])
        source.stop()
        reader.child.send_signal(signal.SIGSTOP)
        self.restore(self.server)
        if later:
            self.run_of(later)
        if expires:
            self.expire("ns", keep=3)
        reader.child.send_signal(signal.SIGCONT)
        return reader.finish(3)

    def test_a_subscriber_gets_a_gap_and_all_that_was_stored_later(self):
        reader = self.rest_of_a_connected_reader(MANY)
        self.assertEqual(reader.column("n"), list(MANY))
        self.assertIn(RESTORED, reader.err)

    def test_a_subscriber_ends_with_a_gap_if_the_backup_had_ended(self):
        reader = self.rest_of_a_connected_reader([])
        self.assertEqual(reader.column("n"), [])
        self.assertIn(RESTORED, reader.err)

    def test_a_subscriber_gets_a_gap_if_its_place_has_expired_too(self):
        self.assertEqual(self.rest_of_a_connected_reader(MANY, True).column("n")[-1], MANY[-1])

    def test_a_restart_that_loses_nothing_gives_no_gap(self):
        source = self.open_run(0)
        reader = self.follow(ALL, *PATIENT)
        reader.event()
        self.server.back_up()
        self.restore(self.server)
        source.feed({"n": 1})
        source.end_input()
        source.finish()
        self.assertEqual(reader.finish().column("n"), [1])

    def test_a_producer_fails(self):
        source = self.open_run(0)
        self.back_up(self.server)
        source.feed({"n": 1})
        self.until_stored("ns", 1)
        source.feed({"n": 2})
        self.until_stored("ns", 2)
        self.restore(self.server)
        source.end_input()
        self.assertIn(RESTORED, source.finish(1).err)

    def test_a_durable_place_that_is_newer_than_the_backup_goes_on_after_one_gap(self):
        # The places are kept with the first channel, whose server is not restored.
        keeper = self.another_server()
        first = "pub", self.events_file("a", [{"n": -1}]), "--to", keeper.endpoint
        both = "SELECT n FROM a UNION ALL SELECT n FROM ns"
        joined = "SELECT ns.n FROM ns, a WHERE ns.n % 2 = a.n + 1"

        def read(sql, name, *more, code=0):
            return self.read(sql, "--from", keeper.endpoint, "--durable", name, *more, code=code)

        self.tool(*first)
        self.run_of([0], "--partition-by", "n")
        self.back_up(self.server)
        self.run_of(range(1, 9), "--partition-by", "n")
        read(both, "part", "--count", 8)
        read(joined, "join", "--count", 4)
        read(both, "whole")
        self.restore(self.server)
        self.run_of(MANY, "--partition-by", "n")
        self.tool(*first)
        for sql, name, step in [(both, "part", 1), (both, "whole", 1), (joined, "join", 2)]:
            reader = read(sql, name, code=3)
            self.assertIn(RESTORED, reader.err)
            self.assertEqual({n for n in reader.column("n") if n > 0}, set(MANY[::step]), name)
            self.assertEqual(read(sql, name).out, "")

    def copy_two_runs(self, backed_up, to, *how):
        """Gives a worker that has copied 0 before the backup, and 1 after it."""
        worker = self.worker(COPY, "--to", to.endpoint, *how)
        for n in range(2):
            self.run_of([n])
            until(lambda n=n: len(self.copied(to, code=0).events()) > n, "the copy")
            if n == 0:
                self.back_up(backed_up)
        return worker

    def copied(self, server, code=None):
        reader = self.start(
            "sub", "--from", server.endpoint, "-e", "SELECT n FROM copy", "--timeout", "100s"
        )
        reader.out, reader.err = reader.child.communicate()
        self.assertIn(reader.child.returncode, (0, 3) if code is None else (code,), reader.err)
        return reader

    def copied_through(self, server, n):
        return until(lambda: n in (got := self.copied(server)).column("n") and got, "the copy")

    def test_a_worker_whose_input_is_restored_stores_a_gap_and_goes_on(self):
        results = self.another_server()
        worker = self.copy_two_runs(self.server, results)
        worker.stop()
        self.restore(self.server)
        self.run_of(MANY)
        self.worker(COPY, "--to", results.endpoint)
        reader = self.copied_through(results, MANY[-1])
        self.assertEqual(reader.column("n"), [0, 1, *MANY])
        self.assertIn(RESTORED, reader.err)

    def test_an_idle_worker_whose_results_are_restored_stores_them_again(self):
        results = self.another_server()
        self.copy_two_runs(results, results)
        self.restore(results)
        reader = self.copied_through(results, 1)
        self.assertEqual((reader.column("n"), reader.err), ([0, 1], ""))

    def check_a_worker_that_is_restored_whole(self, *how):
        self.copy_two_runs(self.server, self.server, *how)
        self.restore(self.server)
        self.run_of(MANY)
        self.assertEqual(sorted(self.copied_through(self.server, MANY[-1]).column("n")), [0, *MANY])

    def test_a_worker_goes_on_when_its_input_and_results_are_restored(self):
        self.check_a_worker_that_is_restored_whole()

    def test_a_group_goes_on_when_its_input_and_results_are_restored(self):
        self.check_a_worker_that_is_restored_whole("--group", "g", "--lease", "2s")

    def test_a_group_whose_results_are_restored_stores_a_gap(self):
        results = self.another_server()
        self.copy_two_runs(results, results, "--group", "g").stop()
        self.restore(results)
        self.run_of([2])
        self.worker(COPY, "--to", results.endpoint, "--group", "g", "--lease", "2s")
        reader = self.copied_through(results, 2)
        self.assertEqual(reader.column("n"), [0, 2])
        self.assertIn(RESTORED, reader.err)

    def test_a_group_whose_input_alone_is_restored_fails(self):
        results = self.another_server()
        member = self.copy_two_runs(self.server, results, "--group", "g")
        self.restore(self.server)
        self.run_of(MANY)
        self.assertIn(RESTORED, member.finish(2).err)
        later = self.worker(COPY, "--to", results.endpoint, "--group", "g")
        self.assertIn("new names", later.finish(2).err)
