"""A real ntfy server, and a mock push service that checks Web Push with libraries that share no code with ours."""

import json
import os
import re
import subprocess
import threading
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import http_ece
import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from .home import Home
from .ports import free_port
from .waiting import PATIENCE, wait_for

# Stands for a status that never comes.
HANG = 0


def configure(home: Home, *, ntfy_server: str | None = None, to_loopback: bool = True) -> None:
    """Always names an ntfy server, so that no test can fall back on the public one."""
    file = home.path / ".config/clairvoyant/config.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    server = ntfy_server or f"http://127.0.0.1:{free_port()}"
    file.write_text(f'ntfy_server = "{server}"\npush_to_loopback = {json.dumps(to_loopback)}\n')


class Ntfy:
    """Topics that begin with `locked` need a token."""

    def __init__(self, home: Home, executable: Path) -> None:
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        self._home, self._executable, self._log = home, executable, home.root / "ntfy.log"
        self._config = home.root / "ntfy.yml"
        settings = {"listen-http": address, "auth-file": str(home.root / "ntfy.db")}
        self._config.write_text(json.dumps(settings | {"visitor-request-limit-burst": 100_000}))
        with self._log.open("w") as log:
            command = [executable, "serve", "--config", self._config]
            self._process = subprocess.Popen(command, env=home.env, stdout=log, stderr=log)
        wait_for(self._is_up, "ntfy to start")

    def lock(self) -> str:
        """Gives a token that may write to the locked topics."""
        self._admin("access", "everyone", "locked*", "read-only")
        self._admin("user", "add", "--role=admin", "owner")
        return re.search(r"tk_\w+", self._admin("token", "add", "owner"))[0]

    def events(self, topic: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self._get(f"/{topic}/json?poll=1").splitlines()]

    def event(self, topic: str, **fields: Any) -> dict[str, Any]:
        return wait_for(lambda: [it for it in self.events(topic) if it.items() >= fields.items()], f"{fields}")[0]

    def describe(self) -> str:
        return self._log.read_text()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _admin(self, command: str, *arguments: str) -> str:
        whole = ["env", "NTFY_PASSWORD=made-up", self._executable, command, "--config", self._config, *arguments]
        result = self._home.run(*whole)
        return result.stdout + result.stderr

    def _get(self, path: str) -> str:
        with build_opener(ProxyHandler({})).open(Request(self.url + path), timeout=PATIENCE) as response:
            return response.read().decode()

    def _is_up(self) -> bool:
        with suppress(OSError):
            return "true" in self._get("/v1/health")
        return False


@dataclass
class Delivery:
    at: float
    path: str
    headers: Message
    body: bytes


def apple_accepts(authorization: str | None) -> bool:
    """Apple's service refuses a VAPID token with no subject, or with one on `.local` or `localhost`."""
    vapid = re.match(r"vapid t=(\S+),", authorization or "")
    if not vapid:
        return True
    host = urlsplit(jwt.decode(vapid[1], options={"verify_signature": False}).get("sub", "")).hostname
    return bool(host) and host.rsplit(".")[-1] not in ("local", "localhost")


class PushService:
    """Takes every request, after giving the `replies` in turn, unless Apple would refuse its signature.

    It also holds the browser's keys.
    """

    def __init__(self) -> None:
        self.deliveries: list[Delivery] = []
        self.replies: list[tuple[int, dict[str, str]]] = []
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._closing = threading.Event()
        reply = self._reply

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                reply(self)

            do_GET = do_PUT = do_POST

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def subscription(self) -> dict[str, Any]:
        point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"p256dh": point, "auth": self._auth}
        encoded = {name: urlsafe_b64encode(key).decode().rstrip("=") for name, key in keys.items()}
        return {"endpoint": f"{self.url}/secret-endpoint", "keys": encoded}

    def delivery(self, index: int) -> Delivery:
        return wait_for(lambda: self.deliveries[index:], f"push number {index + 1}")[0]

    def decrypt(self, delivery: Delivery) -> dict[str, Any]:
        assert delivery.headers["content-encoding"] == "aes128gcm"
        return json.loads(http_ece.decrypt(delivery.body, private_key=self._key, auth_secret=self._auth))

    def verify(self, delivery: Delivery, key: str) -> dict[str, Any]:
        """The claims, if `key` signed them for this service and they have not expired."""
        token, named = re.fullmatch(r"vapid t=(\S+), k=(\S+)", delivery.headers["authorization"]).groups()
        assert named == key
        public = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), urlsafe_b64decode(key + "="))
        return jwt.decode(token, public, algorithms=["ES256"], audience=self.url, options={"require": ["exp"]})

    def describe(self) -> str:
        return "\n".join(f"{it.at:.1f} {it.path} {it.headers['topic']}" for it in self.deliveries)

    def close(self) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply(self, request: BaseHTTPRequestHandler) -> None:
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        status, headers = self.replies.pop(0) if self.replies else (201, {})
        if not apple_accepts(request.headers["authorization"]):
            status = 403
        self.deliveries.append(Delivery(time.monotonic(), request.path, request.headers, body))
        if status == HANG:
            self._closing.wait()
            return
        request.send_response(status)
        for name, value in (headers | {"content-length": "0"}).items():
            request.send_header(name, value)
        request.end_headers()
