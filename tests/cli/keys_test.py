"""Keys, roles and --limit, as the tool's users meet them."""

import shutil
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

    def readers(self, *names):
        """A folder with the public keys of `names`."""
        folder = self.folder / "readers"
        folder.mkdir(mode=0o755)
        for name in names:
            shutil.copy(self.folder / f"{name}.pub", folder)
        return folder

    @staticmethod
    def hang_up(process):
        """Sends SIGHUP, and gives what the process says of it."""
        process.child.send_signal(signal.SIGHUP)
        return next(line for line in process.child.stderr if "keys again" in line)

    def test_a_view_is_granted_without_the_channel_under_it(self):
        allow = ("--allow", "subscribe:age*=alice.pub", "--allow", "publish:pat*=bob.pub")
        view = "CREATE VIEW ages AS SELECT age FROM patients"
        _, hub = self.listen("serve", "--key", "hub.key", *allow, "-e", view)
        push = ("--to", hub, *self.keys("bob"))
        patients = self.events_file("patients", [{"surname": "x", "age": 7}])
        reader = self.subscribe(hub, "SELECT * FROM ages", "--count", "1", *self.keys("alice"))
        while reader.child.poll() is None:
            self.tool("pub", patients, *push)
        self.assertEqual(reader.finish().events(), [{"age": 7}])
        self.assertIn("for 'ns'", self.tool("pub", self.numbers(1), *push, code=1).err)
        for command in (
            ("ls", hub, "--all"),
            ("stats", hub),
            ("top", hub, "--all", "--count", "1"),
            ("rules", hub, "list"),
            ("explain", "--from", hub, "-e", "SELECT * FROM ages"),
        ):
            said = self.tool(*command, *self.keys("alice"))
            self.assertIn("ages", said.out, command)
            self.assertNotRegex(said.out + said.err, "patients|surname", command)

    def test_sighup_adds_and_withdraws_keys_in_every_command_that_takes_them(self):
        readers = self.readers()
        source, at = self.listen("pub", self.numbers(1))
        self.tool("record", "--from", at, "-e", "SELECT * FROM ns", "--out", "ns.mcap")
        source.finish()
        for command in (("serve",), ("pub", self.numbers(1)), ("replay", "ns.mcap")):
            node, at = self.listen(*command, "--key", "hub.key", "--allow", "subscribe=readers")
            ls = ("ls", at, *self.keys("alice"))
            self.tool(*ls, code=1)
            shutil.copy(self.folder / "alice.pub", readers)
            self.assertIn("read the keys again", self.hang_up(node))
            self.tool(*ls)
            (readers / "alice.pub").unlink()
            self.hang_up(node)
            self.tool(*ls, code=1)

    def test_a_damaged_file_is_named_and_does_not_stop_a_withdrawal(self):
        readers = self.readers("alice", "bob")
        allow = ("--key", "hub.key", "--allow", "subscribe=readers", "--wait", "2")
        source, at = self.listen("pub", *self.live_feed(), *allow)
        alice, bob = (
            self.subscribe(at, "SELECT * FROM feed", "--rejoin", "inf", *self.keys(name))
            for name in ("alice", "bob")
        )
        source.feed({"n": 1})
        self.assertEqual([alice.event(), bob.event()], [{"n": 1}] * 2)
        (readers / "alice.pub").write_text("oops")
        (readers / "bob.pub").unlink()
        self.assertIn("alice.pub: this is not a key", self.hang_up(source))
        self.assertIn("withdrawn", bob.finish(code=1).err)
        self.tool("ls", at, *self.keys("relay"), code=1)
        source.feed({"n": 2})
        source.end_input()
        self.assertEqual(alice.finish().column("n"), [2])
        source.finish()

    def test_a_restart_does_not_give_back_a_lost_channel_through_a_saved_rule(self):
        def start(*more):
            grants = ("--allow", "admin:copy=alice.pub", "--allow", "admin=bob.pub", *more)
            hub, at = self.listen("serve", "--state", "state", "--key", "hub.key", *grants)
            self.tool("pub", self.numbers(1), "--to", at, *self.keys("bob"))
            return hub, at

        def explain(at, name, code):
            query = ("-e", "SELECT * FROM copy")
            return self.tool("explain", "--from", at, *query, *self.keys(name), code=code)

        hub, at = start("--allow", "subscribe:ns=alice.pub")
        add = ("add", "-e", "CREATE VIEW copy AS SELECT * FROM ns")
        self.tool("rules", at, *add, *self.keys("alice"))
        explain(at, "alice", code=0)
        hub.child.send_signal(signal.SIGTERM)
        hub.finish()
        _, at = start()
        explain(at, "bob", code=0)
        self.assertIn("role subscribe for 'copy'", explain(at, "alice", code=1).err)
        self.tool("rules", at, "drop", "copy", *self.keys("alice"))

    def test_sighup_still_ends_a_node_without_keys(self):
        hub, _ = self.listen("serve")
        hub.child.send_signal(signal.SIGHUP)
        hub.finish(code=-signal.SIGHUP)

    def test_a_mistaken_grant_is_explained(self):
        def problem(grant):
            return self.refusal(
                "serve", "--listen", "ipc://x", "--key", "hub.key", "--allow", grant
            )

        self.assertIn("ROLE:PATTERN", problem("reader=alice.pub"))
        self.assertIn("cannot be empty", problem("subscribe:=alice.pub"))
        self.assertIn("No such file", problem("subscribe:a=nobody.pub"))
        self.readers().chmod(0o777)
        self.assertIn("chmod o-w", problem("subscribe=readers"))


class RefusalTest(ToolTest):
    def test_pub_refuses_rules(self):
        _, at = self.listen("pub", self.numbers(1), "--no-rules")
        add = ("rules", at, "add", "-e", "CREATE VIEW v AS SELECT * FROM ns")
        self.assertIn("does not let peers change its rules", self.tool(*add, code=1).err)
        self.assertEqual(self.subscribe(at, "SELECT * FROM ns").finish().column("n"), [0])

    def test_a_pushed_channel_refuses_blocking(self):
        _, hub = self.listen("serve")
        self.tool("pub", self.numbers(1), "--to", hub, "--no-blocking")
        blocking = self.subscribe(hub, "SELECT * FROM ns", "--on-slow", "block")
        self.assertIn("does not allow blocking", blocking.finish(code=2).err)

    def test_a_frozen_hub_does_not_hold_up_a_producer_that_refuses_blocking(self):
        hub, at = self.listen("serve")
        more = ("--to", at, "--no-blocking", "--queue", "16KiB")
        producer = self.start("pub", *self.live_feed(), *more)
        self.await_channel(at)
        hub.child.send_signal(signal.SIGSTOP)
        producer.feed(*({"n": n} for n in range(200_000)))
        hub.child.send_signal(signal.SIGCONT)
        producer.end_input()
        producer.finish()
        [feed] = self.tool("stats", at, "--json").events()[0]["channels"][:1]
        self.assertLess(feed["events_in"], 200_000)

    def test_options_that_contradict_or_do_nothing_are_refused(self):
        pub = ("pub", self.numbers(1), "--to", "ipc://x")
        self.assertIn("not both", self.refusal(*pub, "--no-rules"))
        self.assertIn("not both", self.refusal(*pub, "--no-blocking", "--allow-blocking"))
        self.assertIn("--memory", self.refusal(*pub, "--memory", "0"))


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
