"""The Hugging Face Hub. Only child processes import its client library."""

from wordlathe_engine.models.hub.answers import Hit, HubError, not_here
from wordlathe_engine.models.hub.downloaded import bytes_to_fetch, drop_other_downloads, with_downloads
from wordlathe_engine.models.hub.requests import download, fetch_tokenizer, in_child, look_up, search

__all__ = [
    "Hit",
    "HubError",
    "bytes_to_fetch",
    "download",
    "drop_other_downloads",
    "fetch_tokenizer",
    "in_child",
    "look_up",
    "not_here",
    "search",
    "with_downloads",
]
