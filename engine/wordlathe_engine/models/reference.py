"""Reading what the user typed, pasted or dropped as a model's name."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wordlathe_engine.errors import UsageError

ARGOS_SUFFIX = ".argosmodel"
_HUB_HOSTS = ("huggingface.co", "www.huggingface.co", "hf.co")
_PART = r"\w(?:[\w.-]{0,94}\w)?"
_HUB_ID = re.compile(rf"(?P<repository>{_PART}(?:/{_PART})?)(?:@(?P<revision>\w[\w./-]*))?", re.ASCII)
_URL_PATH = re.compile(
    r"/(?P<repository>[^/]+(?:/[^/]+)??)"
    r"(?:/(?:tree|blob|resolve|commit)/(?P<revision>refs/pr/\d+|[^/]+)(?:/.*)?|/discussions.*)?/?"
)
_LOOKS_LIKE_PATH = re.compile(r"[./~]|[A-Za-z]:|.*\\")
_EXPECTED = "Give a Hugging Face id such as owner/name, its web address, a folder or an .argosmodel file."


@dataclass(frozen=True)
class HubReference:
    repository: str
    revision: str | None = None

    @property
    def name(self) -> str:
        return f"{self.repository}@{self.revision}" if self.revision else self.repository


@dataclass(frozen=True)
class LocalReference:
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)


Reference = HubReference | LocalReference


def parse_reference(typed: str) -> Reference:
    text = typed.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":  # Explorer's "Copy as path" adds quotes.
        text = text[1:-1]
    if not text:
        raise UsageError("No model was named.", _EXPECTED)
    if re.fullmatch(r"hf_[A-Za-z0-9]{30,}", text):
        raise UsageError("That is an access token, not a model.", "Sign in with `hf auth login` instead.")
    try:
        return _parse(text)
    except ValueError, OSError, RuntimeError:
        raise UsageError("That is not a valid address or path.", _EXPECTED) from None


def _parse(text: str) -> Reference:
    if text.lower().startswith("file://"):
        from urllib.request import url2pathname

        return _local(url2pathname(urlsplit(text).path))
    if "://" in text:
        return _from_url(text)
    if text.lower().startswith(tuple(f"{host}/" for host in _HUB_HOSTS)):
        return _from_url(f"https://{text}")
    if _LOOKS_LIKE_PATH.match(text) or text.lower().endswith(ARGOS_SUFFIX) or Path(text).exists():
        return _local(text)
    return _hub_id(text) or _local(text)


def _local(text: str) -> LocalReference:
    path = Path(text).expanduser()
    if path.is_file() and (path.suffix == ".safetensors" or path.name in ("config.json", "model.bin")):
        path = path.parent
    return LocalReference(path.resolve())


def _hub_id(text: str) -> HubReference | None:
    match = _HUB_ID.fullmatch(text.rstrip("/"))
    if not match or ".." in text:
        return None
    return HubReference(match["repository"], None if match["revision"] == "main" else match["revision"])


def _from_url(text: str) -> HubReference:
    """Messages name the host alone, since an address can carry a token."""
    url = urlsplit(text)
    if url.scheme == "hf":
        found = _hub_id(f"{url.netloc}{url.path}".removeprefix("models/"))
    else:
        endpoint = urlsplit(os.environ.get("HF_ENDPOINT", ""))
        if not url.hostname or url.hostname not in (*_HUB_HOSTS, endpoint.hostname):
            raise UsageError(
                f"Models are fetched from Hugging Face, not from {url.hostname or 'that address'}.",
                "Download the model yourself and give its folder or .argosmodel file.",
            )
        prefix = endpoint.path.rstrip("/") if url.hostname == endpoint.hostname else ""
        page = _URL_PATH.fullmatch(url.path.removeprefix(prefix).removesuffix(".git"))
        found = _hub_id(f"{page['repository']}@{unquote(page['revision'] or 'main')}") if page else None
    if found is None:
        raise UsageError("That address is not a model's page.", _EXPECTED)
    return found
