"""Real NATS servers on loopback, and just enough of a client to look into them."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

PATIENCE_S = 120


def find_program():
    """The system's server, or with DQUOB_NATS=current the one that `./dev test` unpacks."""
    folders = [*os.get_exec_path(), "/usr/sbin"]
    if os.environ.get("DQUOB_NATS") == "current":
        cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folders = [f"{cache}/dquob/nats-server/bin"]
    return shutil.which("nats-server", path=os.pathsep.join(folders))


PROGRAM = find_program()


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
    def __init__(self, folder, name="one", port=None, settings="", jetstream=""):
        """`jetstream` holds more settings for the block of that name."""
        self.name = name
        self.port = port or free_ports(1)[0]
        self.endpoint = f"nats://127.0.0.1:{self.port}"
        self.store = Path(folder) / f"store-{name}"
        self.config = Path(folder) / f"{name}.conf"
        block = f'jetstream {{ store_dir: "{self.store}"\n{jetstream}\n}}\n'
        self.config.write_text(
            f'server_name: {name}\nlisten: "127.0.0.1:{self.port}"\n'
            f'log_file: "{folder}/{name}.log"\n{settings}\n'
            + ("" if re.search("^jetstream", settings, re.MULTILINE) else block)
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

    def back_up(self):
        """Copies the store while the server is stopped, so that the copy is of one moment."""
        self.child.terminate()
        self.child.wait()
        shutil.copytree(self.store, f"{self.store}.backup")

    def restore(self):
        """Leaves the server stopped, with the store as it was backed up."""
        self.kill()
        shutil.rmtree(self.store)
        shutil.copytree(f"{self.store}.backup", self.store)

    @contextlib.contextmanager
    def watching(self, subject):
        """Gives an iterator that advances with each message that is published on `subject`."""
        link = socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE_S)
        with link, link.makefile("rb") as lines:
            link.sendall(f'CONNECT {{"verbose":false}}\r\nSUB {subject} 1\r\nPING\r\n'.encode())
            next(line for line in lines if line.startswith(b"PONG"))
            yield (line for line in lines if line.startswith(b"MSG "))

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
