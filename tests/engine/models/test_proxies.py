"""Reaching the loopback Hub through loopback proxies."""

import contextlib
import os
import select
import socket
import socketserver
import threading

import pytest

from engine.models import tiny_models
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.progress import finish

NAME = "acme/tiny"


class Relay(socketserver.BaseRequestHandler):
    """Answers a SOCKS5 greeting if there is one, then passes everything to the Hub, and only there."""

    def handle(self):
        client = self.request
        is_socks = client.recv(1, socket.MSG_PEEK) == b"\5"
        self.server.kinds.add("socks" if is_socks else "http")
        if self.server.babbles:
            client.recv(4096)
            return client.sendall(b"What?\r\n")
        for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)) if is_socks else ():
            client.recv(512)
            client.sendall(answer)
        with socket.create_connection(self.server.hub) as hub, contextlib.suppress(ConnectionError):
            while data := (ready := select.select([client, hub], [], [])[0][0]).recv(65536):
                (hub if ready is client else client).sendall(data)
        return None


@pytest.fixture
def proxy(hub, tmp_path, monkeypatch):
    hub.publish(NAME, tiny_models.checkpoint(tmp_path / "published"))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.hub, server.kinds = ("127.0.0.1", int(hub.url.rpartition(":")[2])), set()
        server.address, server.babbles = f"127.0.0.1:{server.server_address[1]}", False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("schemes", "used"),
    [
        ({"ALL_PROXY": "socks5"}, "socks"),
        ({"ALL_PROXY": "socks"}, "socks"),
        ({"ALL_PROXY": "socks", "HTTPS_PROXY": "socks4", "HTTP_PROXY": "http"}, "http"),
    ],
)
def test_the_request_goes_through(library, proxy, monkeypatch, schemes, used):
    for name, scheme in schemes.items():
        monkeypatch.setenv(name, f"{scheme}://{proxy.address}/")
    assert finish(library.plan(NAME)).family == "GPT-2"
    assert proxy.kinds == {used}


@pytest.mark.parametrize(
    ("scheme", "expected"), [("socks4", "is not an HTTP or SOCKS5"), ("socks5", "failed")]
)
def test_or_the_message_names_the_proxy(hub, library, proxy, monkeypatch, scheme, expected):
    proxy.babbles = True
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@{proxy.address}")
    with pytest.raises(WordlatheError) as refusal:
        finish(library.plan(NAME))
    assert f"{scheme}://{proxy.address} (ALL_PROXY) {expected}" in refusal.value.cause
    assert "secret" not in str(refusal.value) and hub.requests == []
