"""Who may use the server: where it listens, its key, and the names that it answers to."""

import contextlib
import ipaddress
import os
import secrets
import socket
from pathlib import Path
from urllib.parse import urlsplit

from wordlathe_app.server.errors import ApiError
from wordlathe_engine import paths
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.files import write_atomically

LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"
DEFAULT_PORT = 8412
KEY_VARIABLE = "WORDLATHE_API_KEY"
# Nobody can register a name under these, so no web page can point one at this computer.
_PRIVATE_SUFFIXES = (".local", ".internal", ".home.arpa")


def key_from_environment() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def current_key() -> str:
    """The environment's, or else the user's own, which is made on first use."""
    if key := key_from_environment():
        return key
    with contextlib.suppress(FileNotFoundError, UnicodeError):
        if key := key_file().read_text(encoding="utf-8-sig").strip():
            return key
    return new_key()


def new_key() -> str:
    paths.ensure_home()
    write_atomically(key_file(), key := f"wl-{secrets.token_urlsafe(24)}")
    return key


def listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # To the system, no address means every address.
        raise UsageError("The host is empty.", f"Leave it out to listen on {LOOPBACK}.")
    if not 0 <= port <= 65535:
        raise UsageError(f"There is no port {port}.", "Choose one from 1 to 65535, or 0 for any free one.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        raise WordlatheError(
            f"Cannot listen on {host}, port {port}: {os.strerror(number) if number > 0 else error}.",
            "Choose another port, or stop the program that has it.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def base_url(host: str, port: int) -> str:
    """Where a client on this computer finds it."""
    if (address := _address(host)) and address.is_unspecified:
        host = LOOPBACK if address.version == 4 else "::1"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"


def check_host(header: str, host: str) -> None:
    """A web page can make its own name lead here, and the browser then sends that name."""
    try:
        name = (urlsplit(f"//{header}").hostname or "").rstrip(".")
    except ValueError:
        name = ""
    if is_loopback(name):
        return
    own = (host.lower(), socket.gethostname().lower())
    if is_loopback(host) or not (_address(name) or name in own or name.endswith(_PRIVATE_SUFFIXES)):
        raise ApiError(
            f"This server does not answer to the name {name!r:.80}.", status=403, code="invalid_host"
        )


def check_key(authorization: str, key: str) -> None:
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(
        given.strip().encode("latin-1"), key.encode()
    ):
        raise ApiError(
            "The API key is missing or wrong. The Server page shows it, and so does `wordlathe serve`.",
            status=401,
            code="invalid_api_key",
        )


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def key_file() -> Path:
    return paths.home() / "server-key"
