"""Credentials and TLS against real servers. No secret may be printed."""

import base64
import binascii
import json
import shutil
import subprocess
import unittest

from nats_rig import NatsTest

SECRET = "s3cret/p@ss"
WRONG = "wr0ng-secret"
OPERATOR, ACCOUNT, USER, SEED = 14 << 3, 0, 20 << 3, 18 << 3
needs_openssl = unittest.skipUnless(shutil.which("openssl"), "it needs openssl")


def base32(data):
    checked = data + binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(checked).decode().rstrip("=")


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class AccessTest(NatsTest):
    def openssl(self, *words):
        return subprocess.run(
            ["openssl", *words], cwd=self.folder, check=True, capture_output=True
        ).stdout

    def round_trip(self, *access):
        self.store(self.numbers(2), *access)
        self.assertEqual(self.read("SELECT n FROM ns", *access).column("n")[-2:], [0, 1])

    def refused(self, why, *access, endpoint=None):
        error = self.tool("ls", endpoint or self.nats, "--timeout", "0s", *access, code=1).err
        self.assertRegex(error, why)
        self.assertNotRegex(error, f"{SECRET}|{WRONG}")

    def with_secret(self, secret):
        return self.nats.replace("//", f"//{secret}@")

    def test_a_password_from_a_file_or_the_endpoint(self):
        self.serve_nats(f'authorization {{ user: me, password: "{SECRET}" }}')
        self.round_trip("--nats-creds", self.write("right", f"me:{SECRET}\r\n"))
        self.refused("wants credentials")
        self.refused("refused the credentials", "--nats-creds", self.write("bad", f"me:{WRONG}"))
        self.refused("refused the credentials", endpoint=self.with_secret(f"me:{WRONG}"))
        plain = self.nats
        for spelling in (SECRET, "s3cret%2Fp%40ss"):
            self.nats = plain.replace("//", f"//me:{spelling}@")
            self.round_trip()

    def test_a_token(self):
        self.serve_nats('authorization { token: "t0ken" }')
        self.round_trip("--nats-creds", self.write("right", "t0ken\n"))
        self.refused("refused the credentials", endpoint=self.with_secret(WRONG))

    def test_a_private_key_is_not_sent_as_a_token(self):
        self.serve_nats()
        seed = base32(bytes([SEED | USER >> 5, (USER & 31) << 3]) + bytes(range(32)))
        error = self.refusal("ls", self.nats, "--nats-creds", self.write("user.nk", f"{seed}\n"))
        self.assertIn("bare NKey seed", error)

    def test_a_user_without_permission_is_told_so(self):
        rights = 'permissions: { publish: { deny: "dquob.*.events.>" } }'
        self.serve_nats(f"authorization {{ users: [{{ user: me, password: pw, {rights} }}] }}")
        access = "--nats-creds", self.write("right", "me:pw")
        self.assertRegex(
            self.store(self.numbers(1), *access, code=1).err, "(?i)permissions violation"
        )

    def test_a_secret_in_an_endpoint_shows_nowhere(self):
        self.serve_nats(f'authorization {{ user: me, password: "{SECRET}" }}')
        self.nats = self.with_secret(f"me:{SECRET}")
        runs = [self.tool("ls", self.nats), self.store(self.numbers(2))]
        sql = "-e", "SELECT * FROM ns"
        relay, endpoint = self.listen("serve", "--from", self.nats)
        runs.append(self.subscribe(endpoint, sql[1]).finish())
        runs += [self.tool(*words) for words in [
            ("stats", endpoint, "--json"),
            ("ls", endpoint, "--all", "--json"),
            ("explain", "--from", endpoint, *sql),
            ("explain", "--from", self.nats, *sql),
            ("ls", self.nats, "--json"),
        ]]  # fmt: skip
        for channel in ("sys.channels", "sys.links"):
            runs.append(
                self.subscribe(endpoint, f"SELECT * FROM {channel}", "--count", "1").finish()
            )
        runs += [self.tool(*words, code=2) for words in [
            ("stats", self.nats),
            ("ls", self.nats, self.nats),
            ("ls", self.nats + ":x"),
            ("ls", self.nats.replace("nats", "tls")),
            ("ls", self.nats.replace("nats", "nast")),
            ("ls", self.nats, "--nats-creds", "none"),
            ("ls", self.server.endpoint, "--nats-creds", f"me:{SECRET}"),
            ("ls", f"{self.nats},{self.nats}"),
            ("sub", self.nats, *sql),
            ("sub", "--from", self.nats.removeprefix("nats://"), *sql),
            ("sub", f"--form={self.nats}", *sql),
            ("pub", self.numbers(1), "--listen", self.nats),
        ]]  # fmt: skip
        self.server.kill()
        runs.append(
            self.tool(
                "sub", "--from", self.nats, *sql, "--timeout", "0s", "--summary", "s.json", code=1
            )
        )
        relay.child.terminate()
        runs.append(relay.finish())
        for run in runs:
            self.assertNotIn("s3cret", run.out + run.err)
        self.assertNotIn("s3cret", (self.folder / "s.json").read_text())
        for stored in self.server.store.rglob("*.blk"):
            self.assertNotIn(b"s3cret", stored.read_bytes())

    def new_key(self, name, kind):
        """Gives its public key and its seed, as NATS spells them."""
        self.openssl("genpkey", "-algorithm", "ed25519", "-out", name)
        private = self.openssl("pkey", "-in", name, "-outform", "DER")[-32:]
        public = self.openssl("pkey", "-in", name, "-pubout", "-outform", "DER")[-32:]
        seed = bytes([SEED | kind >> 5, (kind & 31) << 3]) + private
        return base32(bytes([kind]) + public), base32(seed)

    def new_token(self, signer, issuer, subject, claims):
        parts = [
            {"typ": "JWT", "alg": "ed25519-nkey"},
            {"iat": 1, "iss": issuer, "sub": subject, "nats": claims | {"version": 2}},
        ]
        text = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        signed = self.write("claims", text)
        signature = self.openssl("pkeyutl", "-sign", "-rawin", "-inkey", signer, "-in", signed)
        return f"{text}.{base64url(signature)}"

    @needs_openssl
    def test_a_creds_file(self):
        operator, _ = self.new_key("operator", OPERATOR)
        system, _ = self.new_key("system", ACCOUNT)
        account, _ = self.new_key("account", ACCOUNT)
        user, seed = self.new_key("user", USER)
        _, other_seed = self.new_key("other", USER)
        free = dict.fromkeys(["subs", "data", "payload"], -1)
        limits = free | dict.fromkeys(
            ["conn", "mem_storage", "disk_storage", "streams", "consumer"], -1
        )
        tokens = {
            key: self.new_token("operator", operator, key, {"type": "account", "limits": its})
            for key, its in [(system, free), (account, limits)]
        }
        trusted = self.new_token("operator", operator, operator, {"type": "operator"})
        self.serve_nats(
            f'operator: "{trusted}"\nsystem_account: "{system}"\nresolver: MEMORY\n'
            f"resolver_preload: {json.dumps(tokens)}"
        )
        token = self.new_token("account", account, user, {"type": "user"} | free)

        def creds(its_seed):
            parts = [("NATS USER JWT", token), ("USER NKEY SEED", its_seed)]
            text = "".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n\n" for k, v in parts)
            return "--nats-creds", self.write("user.creds", text)

        self.round_trip(*creds(seed))
        self.refused("refused the credentials", *creds(other_seed))
        for broken in (seed[:-3] + "AAA", WRONG):
            error = self.tool("ls", self.nats, "--timeout", "0s", *creds(broken), code=2).err
            self.assertNotIn(broken[:12], error)

    def certify(self, name, *more):
        self.openssl(
            "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *more,
        )  # fmt: skip

    def serve_tls(self, names="IP:127.0.0.1", more=""):
        signed = "-CA", "ca.pem", "-CAkey", "ca.key"
        self.certify("ca")
        self.certify("stranger")
        self.certify("server", *signed, "-addext", f"subjectAltName={names}")
        self.certify("client", *signed)
        files = {"cert_file": "server.pem", "key_file": "server.key", "ca_file": "ca.pem"}
        paths = ", ".join(f'{key}: "{self.folder / name}"' for key, name in files.items())
        self.serve_nats(f"tls {{ {paths}, timeout: 60{more} }}")

    @needs_openssl
    def test_the_server_must_prove_itself(self):
        self.serve_tls()
        self.round_trip("--nats-ca", "ca.pem")
        self.refused("TLS failed", "--nats-ca", "stranger.pem")
        self.refused("TLS failed", "--nats-tls")
        self.refused("TLS failed")
        self.assertIn("none.pem", self.refusal("ls", self.nats, "--nats-ca", "none.pem"))

    @needs_openssl
    def test_a_certificate_for_another_host_is_refused(self):
        self.serve_tls("DNS:elsewhere.invalid")
        self.refused("TLS failed.*mismatch", "--nats-ca", "ca.pem")

    @needs_openssl
    def test_a_client_certificate(self):
        self.serve_tls(more=", verify: true")
        trust = "--nats-ca", "ca.pem"
        self.round_trip(*trust, "--nats-cert", "client.pem", "--nats-key", "client.key")
        self.refused("certificate", *trust)
        self.refused(
            "certificate", *trust, "--nats-cert", "stranger.pem", "--nats-key", "stranger.key"
        )
        self.assertIn("together", self.refusal("ls", self.nats, "--nats-cert", "client.pem"))

    def test_tls_is_never_dropped(self):
        self.serve_nats()
        self.refused("does not offer TLS", "--nats-tls")
