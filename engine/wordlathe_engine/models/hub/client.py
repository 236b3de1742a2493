"""How the Hub is spoken to, and what its failures mean. Imported in child processes only.

No message quotes a library's error or an address, since either can hold a token.
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

import httpx2
from huggingface_hub import HfApi, constants, errors, get_session, hf_hub_url, set_client_factory
from huggingface_hub.utils._headers import build_hf_headers
from huggingface_hub.utils._http import hf_raise_for_status, parse_ratelimit_headers

from wordlathe_engine.models.hub.answers import HubError
from wordlathe_engine.models.hub.proxy import ProxyFailed, UnusableProxy, make_client
from wordlathe_engine.progress import Progress, Report
from wordlathe_engine.version import __version__

TIMEOUT_S = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, 86_400)  # A huge one, meant as never, overflows `epoll`.
_PAUSES_S = (0.25, 1.0, 3.0)
_LONGEST_WAIT_S = 60
_SIGN_IN = "sign in under File > Settings, with `hf auth login` or by setting HF_TOKEN"

set_client_factory(make_client)


def api() -> HfApi:
    return HfApi(library_name="wordlathe", library_version=__version__)


@contextlib.contextmanager
def open_file(repository: str, revision: str, name: str, start: int = 0) -> Iterator[httpx2.Response]:
    headers = build_hf_headers(library_name="wordlathe", library_version=__version__)
    headers["Accept-Encoding"] = "identity"  # Ranges count the stored bytes.
    if start:
        headers["Range"] = f"bytes={start}-"
    url = hf_hub_url(repository, name, revision=revision)
    with get_session().stream("GET", url, headers=headers, timeout=TIMEOUT_S) as response:
        hf_raise_for_status(response)
        yield response


def persist[T](attempt: Callable[[], T], report: Report, advance: Callable[[], int] = int) -> T:
    """Try again after passing failures. The count starts afresh whenever `advance()` reaches a new height."""
    pauses, best = iter(_PAUSES_S), advance()
    while True:
        try:
            return attempt()
        except (httpx2.TransportError, errors.HfHubHTTPError) as error:
            if advance() > best:
                pauses, best = iter(_PAUSES_S), advance()
            pause = next(pauses, None)
            if pause is None or not _may_pass(error) or _asked_wait(error) > _LONGEST_WAIT_S:
                raise
            if _status(error) == 429:
                pause = max(pause, _asked_wait(error))
                report(Progress(f"Hugging Face is busy; trying again in {pause:.0f} s"))
            time.sleep(pause)


@contextlib.contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, LookupError, TypeError) as error:
        raise _explain(name, error) from None


def _status(error: Exception) -> int | None:
    return error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None


def _may_pass(error: Exception) -> bool:
    if (status := _status(error)) is not None:
        return status in (408, 429) or status >= 500
    return not isinstance(error, httpx2.LocalProtocolError | httpx2.UnsupportedProtocol | UnusableProxy)


def _asked_wait(error: Exception) -> int:
    if not isinstance(error, errors.HfHubHTTPError) or _status(error) != 429:
        return 0
    if (seconds := error.response.headers.get("Retry-After", "")).isdecimal():
        return int(seconds)
    limit = parse_ratelimit_headers(error.response.headers)
    return limit.reset_in_seconds if limit else 0


def _explain(name: str, error: Exception) -> HubError:
    host = urlsplit(constants.ENDPOINT).hostname or "HF_ENDPOINT"
    status = _status(error)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return HubError(
            f"Cannot fetch {name}: offline mode is on.", "Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE."
        )
    if isinstance(error, errors.GatedRepoError):
        return HubError(f"{name} is gated.", f"Accept its licence on its page at {host}, then {_SIGN_IN}.")
    if isinstance(error, errors.RevisionNotFoundError):
        return HubError(
            f"{host} has no such revision of {name}.",
            "Check the part after @. If the model is installed, remove it and fetch it again.",
        )
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return HubError(f"A file of {name} is missing from {host}.", "Try again later.")
    if status == 404 or isinstance(error, errors.RepositoryNotFoundError):
        return HubError(
            f"{name} was not found on {host}.", f"Check the spelling. If it is private, {_SIGN_IN}."
        )
    if status in (401, 403):
        return HubError(
            f"{host} refused access to {name} (status {status}).",
            f"Check the spelling. If it is private or your token has expired, {_SIGN_IN}.",
        )
    if status == 429:
        wait = f"{seconds} seconds" if (seconds := _asked_wait(error)) else "a few minutes"
        return HubError(f"{host} is limiting requests.", f"Try again in {wait}, or {_SIGN_IN}.")
    if status is not None:
        return HubError(f"{host} answered with error {status} for {name}.", "Try again later.")
    if isinstance(error, httpx2.LocalProtocolError | UnicodeEncodeError):
        return HubError("The Hugging Face token holds characters that cannot be sent.", f"Please {_SIGN_IN}.")
    if isinstance(error, UnusableProxy):
        return HubError(
            f"Cannot fetch {name}: {error.proxy} is not an HTTP or SOCKS5 proxy.",
            "Give its address as http://HOST:PORT or socks5://HOST:PORT, or unset it.",
        )
    if isinstance(error, ProxyFailed):
        return HubError(
            f"Cannot fetch {name}: the connection to {host} through {error.proxy} failed.",
            "Check that the proxy is running, and its password and certificates; a download resumes.",
        )
    if isinstance(error, httpx2.TransportError):
        what = "timed out" if isinstance(error, httpx2.TimeoutException) else "failed"
        return HubError(
            f"Cannot fetch {name}: the connection to {host} {what}.",
            "Check your network, proxy and certificates, then try again; a download resumes.",
        )
    if isinstance(error, OSError) and error.strerror:
        return HubError(
            f"Cannot save {name}: {error.strerror}.",
            "Check that the disk has room, then try again; the download resumes where it stopped.",
        )
    return HubError(
        f"{host} gave an answer about {name} that cannot be read.",
        "Check HF_ENDPOINT, and whether this network asks you to sign in first.",
    )


def read_start(repository: str, commit: str, file: str, limit: int) -> bytes:
    content = bytearray()
    with open_file(repository, commit, file) as response:
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) >= limit:
                break
    return bytes(content[:limit])
