"""Keys, roles and --limit, as the tool's users meet them."""

import signal

from rig import ToolTest


class KeysTest(ToolTest):
    def setUp(self):
        super().setUp()
        for name in ("hub", "relay", "alice", "bob"):
            self.tool("keygen", name)

    @staticmethod
    def keys(own, server="hub"):
        return "--key", f"{own}.key", "--server-key", f"{server}.pub"

    def hub(self, *grants):
        allow = (word for grant in grants for word in ("--allow", f"{grant}.pub"))
        return self.listen("serve", "--key", "hub.key", *allow)

    def test_keygen_keeps_the_secret_private_and_overwrites_nothing(self):
        secret = self.folder / "hub.key"
        self.assertEqual(secret.stat().st_mode & 0o777, 0o600)
        before = secret.read_text()
        self.assertIn("never overwritten", self.refusal("keygen", "hub"))
        self.assertEqual(secret.read_text(), before)
        secret.unlink()
        self.assertIn("hub.pub exists", self.refusal("keygen", "hub"))
        self.assertFalse(secret.exists())

    def test_a_bad_key_file_is_explained(self):
        def problem(key, server="hub.pub"):
            return self.refusal("ls", "ipc://none", "--key", key, "--server-key", server)

        self.assertIn("No such file", problem("missing.key"))
        self.assertIn("is a public key", problem("bob.pub"))
        self.assertIn("is a secret key", problem("bob.key", "hub.key"))
        self.assertIn("not a key", problem(self.write("notes.txt", "hello")))
        (self.folder / "alice.key").chmod(0o640)
        self.assertIn("chmod 600", problem("alice.key"))
        (self.folder / "hub.pub").chmod(0o666)
        self.assertIn("chmod o-w", problem("bob.key"))

    def test_every_command_reports_a_refused_key_without_waiting(self):
        hub, at = self.hub("admin=alice")
        query = ("--from", at, "-e", "SELECT * FROM ns")
        for command in (
            ("ls", at),
            ("stats", at),
            ("rules", at, "list"),
            ("sub", *query),
            ("explain", *query),
            ("pub", self.numbers(1), "--to", at),
        ):
            refused = self.tool(*command, "--timeout", "inf", *self.keys("bob"), code=1)
            self.assertIn("refused our key", refused.err, command)
        hub.child.send_signal(signal.SIGTERM)
        self.assertEqual(hub.finish().err.count("whose key is not allowed"), 1)

    def test_a_relay_whose_key_is_refused_ends(self):
        _, at = self.hub("admin=alice")
        relay = ("serve", "--listen", "tcp://127.0.0.1:*", "--from", at, "--insecure")
        self.assertIn("refused our key", self.tool(*relay, *self.keys("bob"), code=1).err)

    def test_roles_hold_through_a_hub_and_a_relay(self):
        _, hub = self.hub("publish=bob", "subscribe=relay")
        _, relay = self.listen(
            "serve", "--from", hub, *self.keys("relay"), "--allow", "subscribe=alice.pub"
        )
        alice = self.keys("alice", "relay")
        reader = self.subscribe(relay, "SELECT * FROM feed", "--count", "1", *alice)
        writer = self.start("pub", *self.live_feed(), "--to", hub, *self.keys("bob"))
        while not self.tool("stats", relay, "--json", *alice).events()[0]["subscribers"]:
            self.assertIsNone(reader.child.poll())
        while reader.child.poll() is None:
            writer.feed({"n": 7})
            self.tool("ls", relay, *alice)
        self.assertEqual(reader.finish().column("n"), [7])
        add = ("rules", relay, "add", "-e", "CREATE VIEW v AS SELECT * FROM feed")
        self.assertIn("role admin", self.tool(*add, *alice, code=1).err)

    def test_each_from_may_have_a_key_of_its_own(self):
        allow = ("--allow", "subscribe=alice.pub")
        _, one = self.listen("pub", self.events_file("a", [{"n": 1}]), "--key", "hub.key", *allow)
        _, two = self.listen("pub", self.events_file("b", [{"n": 2}]), "--key", "bob.key", *allow)
        sql = "SELECT n FROM a UNION ALL SELECT n FROM b"
        both = self.subscribe(
            one, sql, "--from", two, *self.keys("alice"), "--server-key", "bob.pub"
        )
        self.assertEqual(sorted(both.finish().column("n")), [1, 2])


class LimitTest(ToolTest):
    def test_the_refusal_names_the_flag_that_lifts_it(self):
        run = ("run", self.numbers(1), "-e", f"SELECT {'abs(' * 900}n{')' * 900} AS n FROM ns")
        self.assertIn("--limit query_depth=N", self.refusal(*run))
        self.assertEqual(self.tool(*run, "--limit", "query_depth=1000").column("n"), [0])

    def test_a_mistaken_limit_is_explained(self):
        run = ("run", self.numbers(1), "-e", "SELECT * FROM ns", "--limit")
        self.assertIn("did you mean 'event_bytes'", self.refusal(*run, "event_byte=1MiB"))
        self.assertIn("at most", self.refusal(*run, "event_bytes=3GiB"))
        self.assertIn("NAME=VALUE", self.refusal(*run, "work"))
