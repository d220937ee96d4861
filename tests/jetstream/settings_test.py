"""Servers and accounts whose settings are not the default ones."""

from nats_rig import NatsTest
from nats_servers import free_ports

COUNT = 20000
TRACED = "trace: true\nmax_traced_msg_len: 20"


def account(limits):
    return (
        f"accounts {{ A {{ jetstream {{ {limits} }}, users: [{{ user: me, password: pw }}] }} }}\n"
        "no_auth_user: me"
    )


class SettingsTest(NatsTest):
    def check_all_roles(self):
        """Runs a producer, both kinds of worker and a durable subscriber. Gives the producer."""
        source = self.store(self.numbers(COUNT))
        for name, how in [("shared", ("--group", "g")), ("whole", ("--partition", "0/1"))]:
            self.worker(f"CREATE VIEW {name} AS SELECT n FROM ns WHERE n % 100 = 0", *how)
            got = self.read(f"SELECT n FROM {name}", "--durable", "d").column("n")
            self.assertEqual(sorted(got), list(range(0, COUNT, 100)))
        return source

    def config_of(self, stream):
        return self.server.api(f"STREAM.INFO.{stream}")["config"]

    def test_a_pull_that_is_filled_does_not_lose_its_consumer(self):
        self.serve_nats(TRACED, jetstream="limits { max_request_batch: 1 }")
        self.store(self.numbers(COUNT))
        messages = self.server.api("STREAM.INFO.dquob_ns")["state"]["messages"]
        self.assertEqual(self.read("SELECT count(*) AS n FROM ns").column("n"), [COUNT])
        log = (self.folder / "one.log").read_text()
        self.assertIn(log.count("[PUB $JS.API.CONSUMER.DURABLE.CREATE"), range(1, messages // 4))

        self.worker("CREATE VIEW r AS SELECT n FROM ns", "--group", "g", "--lease", "100s")
        self.assertEqual(self.read("SELECT count(*) AS n FROM r").column("n"), [COUNT])
        consumer = self.server.api("CONSUMER.INFO.dquob_ns.dquob-group_g")
        self.assertEqual(consumer["delivered"]["consumer_seq"], messages)

    def test_a_small_request_batch(self):
        self.serve_nats(jetstream="limits { max_request_batch: 3 }")
        self.check_all_roles()

    def test_a_short_duplicate_window(self):
        self.serve_nats(jetstream='limits { duplicate_window: "20s" }')
        self.check_all_roles()
        self.assertEqual(self.config_of("dquob_shared")["duplicate_window"], 20 * 10**9)
        consumer = self.server.api("CONSUMER.INFO.dquob_ns.dquob-group_g")
        self.assertEqual(consumer["config"]["ack_wait"], 10 * 10**9)

    def test_an_account_that_requires_a_size(self):
        self.serve_nats(account("max_bytes_required: true, max_file: 64MB"))
        self.assertIn("requires a size", self.check_all_roles().err)
        for stream, size in [("dquob_ns", 8 << 20), ("dquob-notes_ns", 4 << 20)]:
            config = self.config_of(stream)
            self.assertEqual((config["max_bytes"], config["discard"]), (size, "new"))
        chosen = self.store(self.events_file("sized", [{"n": 1}]), "--max-bytes", "1MiB")
        self.assertEqual(chosen.err, "")
        self.assertEqual(self.config_of("dquob_sized")["discard"], "old")

    def test_a_size_that_dquob_chose_fits_the_server_and_loses_no_event(self):
        self.serve_nats(account("max_bytes_required: true"), jetstream="max_file_store: 3MB")
        self.assertIn("maximum bytes exceeded", self.store(self.numbers(100000), code=1).err)
        self.assertEqual(self.read("SELECT n FROM ns", "--count", 2).column("n"), [0, 1])

    def test_a_limit_on_the_size_of_each_stream(self):
        self.serve_nats(account("max_bytes_required: true, disk_max_stream_bytes: 2MB"))
        self.check_all_roles()
        self.assertEqual(self.config_of("dquob_ns")["max_bytes"], 2 << 20)

    def hub_and_leaf(self):
        [port] = free_ports(1)
        hub = self.serve_nats(f'leafnodes {{ listen: "127.0.0.1:{port}" }}', "hub", "domain: far")
        remotes = f'leafnodes {{ remotes: [{{ url: "nats://127.0.0.1:{port}" }}] }}'
        return hub, self.another_server(remotes, "leaf", "domain: near")

    def test_a_name_that_the_nearer_domain_has_too_is_refused(self):
        _, leaf = self.hub_and_leaf()
        self.tool("pub", self.numbers(1), "--to", leaf.endpoint)
        self.nats = f"{leaf.endpoint}/far"
        self.assertIn("has a channel of the same name", self.store(self.numbers(2), code=2).err)

    def test_a_domain_behind_a_leaf_node(self):
        hub, leaf = self.hub_and_leaf()
        self.nats = f"{leaf.endpoint}/far"
        self.check_all_roles()
        for endpoint, names in [
            (hub.endpoint, ["ns", "shared", "whole"]),
            (f"{hub.endpoint}/,{hub.endpoint}/far", ["ns", "shared", "whole"]),
            (leaf.endpoint, []),
            (f"{leaf.endpoint}/", []),
        ]:
            self.assertEqual(self.tool("ls", endpoint, "--json").column("name"), names)
        wrong = self.tool("ls", f"{leaf.endpoint}/other", "--timeout", "0s", code=1)
        self.assertIn("/other: JetStream is not enabled in that domain", wrong.err)
        self.assertIn("only letters", self.refusal("ls", f"{leaf.endpoint}/a.b"))
        self.assertIn("may end in /DOMAIN", self.refusal("ls", f"{leaf.endpoint}/a/b"))
