"""A real git repository, served by `git http-backend`, `git daemon` and, over SSH, `git upload-pack`.

Over HTTP it also has the download half of the LFS batch API.
"""

import asyncio
import hashlib
import json
import os
import shutil
import socketserver
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import asyncssh

from tests.harness.shell import run
from tests.servers import BASIC, http_server

ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}


class Repository:
    def __init__(self, folder, object_format="sha1", name="site.git"):
        self.folder = folder / name
        self.folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main", f"--object-format={object_format}")
        # Without it, HTTP and SSH are served in git's first protocol, whatever the client asks for.
        self.speaks_version_2 = True
        # What HTTPS wants.
        self.authorization = BASIC
        # The Authorization header of each HTTP request, and the command of each SSH session.
        self.requests = []
        # While it is clear, HTTP requests hang.
        self.answering = threading.Event()
        self.answering.set()
        # The LFS files by their hash, and the address of the server that has them, if it is another.
        self.lfs_objects, self.lfs_storage = {}, None

    def git(self, *arguments):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return run("git", *author, *arguments, cwd=self.folder, env=ENVIRONMENT).stdout.strip()

    def in_lfs(self, data):
        """Returns the pointer to commit in place of these bytes."""
        oid = hashlib.sha256(data).hexdigest()
        self.lfs_objects[oid] = data
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n"

    def _lfs_batch(self, request, own_address):
        def described(wanted):
            if wanted["oid"] not in self.lfs_objects:
                return wanted | {"error": {"code": 404, "message": "Object does not exist"}}
            address = f"{self.lfs_storage or own_address}/lfs-objects/{wanted['oid']}"
            return wanted | {"actions": {"download": {"href": address}}}

        return json.dumps({"transfer": "basic", "objects": [*map(described, request["objects"])]}).encode()

    def commit(self, files, links=None, submodules=None):
        """Replaces everything under public/. `submodules` has an address and a commit by whole path."""
        public = self.folder / "public"
        shutil.rmtree(public, ignore_errors=True)
        public.mkdir()
        for name, text in files.items():
            (public / name).parent.mkdir(parents=True, exist_ok=True)
            (public / name).write_text(text)
        for name, target in (links or {}).items():
            (public / name).symlink_to(target)
        (self.folder / ".gitmodules").unlink(missing_ok=True)
        for path, (address, _) in (submodules or {}).items():
            for key, value in (("path", path), ("url", address)):
                self.git("config", "--file=.gitmodules", f"submodule.of {path}.{key}", value)
        self.git("add", "--all")
        for path, (_, commit) in (submodules or {}).items():
            self.git("update-index", "--add", "--cacheinfo", "160000", commit, path)
        self.git("commit", "--message", "Change the site")
        return self.git("rev-parse", "HEAD")

    @contextmanager
    def over_http(self, host, tls=None):
        """Yields its address. With TLS, it wants a login."""
        root, repository = str(self.folder.parent), self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                repository.requests.append(self.headers["Authorization"])
                repository.answering.wait()
                if tls and self.headers["Authorization"] != repository.authorization:
                    self.answer(b'401 No\r\nWWW-Authenticate: Basic realm="git"', b"")
                    return
                path, _, query = self.path.partition("?")
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if path.endswith("/info/lfs/objects/batch"):
                    reply = repository._lfs_batch(json.loads(body), server.url)
                    self.answer(b"200 OK\r\nContent-Type: application/vnd.git-lfs+json", reply)
                    return
                if path.startswith("/lfs-objects/"):
                    self.answer(b"200 OK", repository.lfs_objects[path.rpartition("/")[2]])
                    return
                request = {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
                request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "GIT_HTTP_EXPORT_ALL": "1"}
                request |= {"GIT_PROJECT_ROOT": root} | repository._protocol(self.headers["Git-Protocol"])
                reply = subprocess.check_output(
                    ["git", "http-backend"], input=body, env=ENVIRONMENT | request
                )
                self.answer(*(b"200 OK\r\n" + reply).split(b"\r\n\r\n", 1))

            def answer(self, head, body):
                self.wfile.write(b"HTTP/1.0 %s\r\nContent-Length: %d\r\n\r\n%s" % (head, len(body), body))

            do_POST = do_GET

        with http_server(host, Handler, tls) as server:
            yield f"{server.url}/{self.folder.name}"

    @contextmanager
    def over_git(self, host):
        """Yields its git:// address."""
        command = ["git", "daemon", "--inetd", "--export-all", f"--base-path={self.folder.parent}"]

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                subprocess.run(command, stdin=self.request, stdout=self.request, env=ENVIRONMENT)

        with http_server(host, Handler) as server:
            yield f"git://{host}:{server.server_port}/site.git"

    def _protocol(self, asked):
        return {"GIT_PROTOCOL": asked} if asked and self.speaks_version_2 else {}

    @contextmanager
    def over_ssh(self, host):
        """Yields its address, and the data of a Secret that gets in."""
        host_key, client_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
        connections = []

        class Server(asyncssh.SSHServer):
            def connection_made(self, connection):
                connections.append(connection)

        async def serve(session):
            self.requests.append(session.command)
            pipe, env = asyncio.subprocess.PIPE, ENVIRONMENT | self._protocol(session.env.get("GIT_PROTOCOL"))
            git = await asyncio.create_subprocess_exec(
                "git", "upload-pack", self.folder, stdin=pipe, stdout=pipe, env=env
            )

            async def pass_on():
                while data := await session.stdin.read(2**16):
                    git.stdin.write(data)
                git.stdin.close()

            passing = asyncio.create_task(pass_on())
            try:
                while data := await git.stdout.read(2**16):
                    session.stdout.write(data)
                session.exit(await git.wait())
            finally:
                passing.cancel()
                git.stdin.close()
                await git.communicate()

        async def listen():
            allowed = asyncssh.import_authorized_keys(client_key.export_public_key().decode())
            keys = {"server_host_keys": [host_key], "authorized_client_keys": allowed}
            return await asyncssh.listen(
                host, 0, server_factory=Server, process_factory=serve, encoding=None, **keys
            )

        async def let_clients_finish():
            """asyncssh leaves coroutines unawaited if it is stopped in the middle of an exchange."""
            server.close()
            while connections:
                await asyncio.wait_for(connections.pop().wait_closed(), 30)

        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        loop, server = runner.get_loop(), runner.run(listen())
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        known_hosts = f"[{host}]:{server.get_port()} {host_key.export_public_key().decode()}"
        login = {
            "ssh-privatekey": client_key.export_private_key().decode().strip(),
            "known_hosts": known_hosts,
        }
        try:
            yield f"ssh://git@{host}:{server.get_port()}/site.git", login
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            with runner:
                runner.run(let_clients_finish())
