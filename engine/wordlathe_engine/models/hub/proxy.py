"""The Hub's HTTP client, with the user's proxies. Imported in child processes only.

httpx refuses to start if any proxy setting is strange to it, even one that no request would use.
"""

import re
from functools import cached_property

import httpx2
from httpx2._utils import get_environment_proxies
from huggingface_hub.utils._http import hf_request_event_hook
from socksio import SOCKSError


class ProxyFailed(httpx2.ProxyError):
    def __init__(self, proxy: str) -> None:
        super().__init__(proxy)
        self.proxy = proxy
        """Its setting and address, with no password."""


class UnusableProxy(ProxyFailed):
    """A request that was meant for it is refused, and never sent directly."""


def make_client() -> httpx2.Client:
    proxies = get_environment_proxies().items()
    return httpx2.Client(
        transport=httpx2.HTTPTransport(),
        mounts={pattern: _Proxied(pattern, url) if url else None for pattern, url in proxies},
        event_hooks={"request": [hf_request_event_hook]},
        follow_redirects=True,
        timeout=None,
    )


class _Proxied(httpx2.BaseTransport):
    def __init__(self, pattern: str, url: str) -> None:
        self._url = re.sub(r"(?i)^socks://", "socks5://", url)  # As GNOME writes it.
        address = re.sub(r"://.*@", "://", url)
        self._name = f"{address} ({pattern.removesuffix('://').upper()}_PROXY)"

    @cached_property
    def _transport(self) -> httpx2.HTTPTransport:
        try:
            return httpx2.HTTPTransport(proxy=self._url)
        except ValueError, httpx2.InvalidURL:
            raise UnusableProxy(self._name) from None

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        transport = self._transport
        try:
            response = transport.handle_request(request)
        except httpx2.LocalProtocolError:
            raise
        except httpx2.TransportError, SOCKSError:
            raise ProxyFailed(self._name) from None
        if response.status_code == httpx2.codes.PROXY_AUTHENTICATION_REQUIRED:
            response.close()
            raise ProxyFailed(self._name)
        return response
