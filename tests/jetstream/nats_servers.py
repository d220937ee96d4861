"""Real NATS servers on loopback, and just enough of a client to look into them."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

PROGRAM = shutil.which("nats-server", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
PATIENCE_S = 120


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def until(probe, what):
    """The first true result of `probe`, which is tried again while it cannot connect."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if result := probe():
                return result
        time.sleep(0.05)
    raise AssertionError(f"gave up waiting for {what}")


class Server:
    def __init__(self, folder, name="one", port=None, settings=""):
        self.name = name
        self.port = port or free_ports(1)[0]
        self.endpoint = f"nats://127.0.0.1:{self.port}"
        self.store = Path(folder) / f"store-{name}"
        self.config = Path(folder) / f"{name}.conf"
        self.config.write_text(
            f'server_name: {name}\nlisten: "127.0.0.1:{self.port}"\n'
            f'log_file: "{folder}/{name}.log"\n{settings}\n'
            + ("" if "jetstream" in settings else f'jetstream {{ store_dir: "{self.store}" }}\n')
        )
        self.start()

    def start(self):
        self.child = subprocess.Popen([PROGRAM, "-c", self.config])

        def listens():
            assert self.child.poll() is None, f"the server '{self.name}' did not start"
            with socket.create_connection(("127.0.0.1", self.port), timeout=5) as link:
                return link.recv(4) == b"INFO"

        until(listens, "the server")

    def kill(self):
        self.child.kill()
        self.child.wait()

    def request(self, subject, body=b""):
        """The JSON of the reply, or None if nobody answers."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        inbox = f"_INBOX.{os.urandom(8).hex()}"
        with socket.create_connection(("127.0.0.1", self.port), timeout=2) as link:
            link.sendall(
                b'CONNECT {"verbose":false,"headers":true,"no_responders":true}\r\n'
                + f"SUB {inbox} 1\r\nPUB {subject} {inbox} {len(body)}\r\n".encode()
                + body
                + b"\r\n"
            )
            with link.makefile("rb") as replies:
                for line in replies:
                    if line.startswith(b"HMSG"):
                        break
                    if line.startswith(b"MSG"):
                        return json.loads(replies.read(int(line.split()[-1])))
        return None

    def api(self, what, body=b""):
        def answer():
            reply = self.request(f"$JS.API.{what}", body)
            return reply if reply and "error" not in reply else None

        return until(answer, what)


class Cluster:
    def __init__(self, folder):
        ports = free_ports(6)
        routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in ports[3:])
        self.servers = []
        for i in range(3):
            settings = (
                f'cluster {{ name: test, listen: "127.0.0.1:{ports[3 + i]}", routes: [{routes}] }}'
            )
            self.servers.append(Server(folder, f"n{i}", ports[i], settings))
        self.endpoint = "nats://" + ",".join(f"127.0.0.1:{port}" for port in ports[:3])

    def alive(self):
        return [server for server in self.servers if server.child.poll() is None]

    def leader_of(self, stream):
        def leader():
            return self.alive()[0].api(f"STREAM.INFO.{stream}")["cluster"].get("leader")

        name = until(leader, f"a leader of {stream}")
        return next(server for server in self.servers if server.name == name)

    def kill(self):
        for server in self.servers:
            server.kill()
