"""The user's Hugging Face token. huggingface-hub stores it, and only child processes import that."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from wordlathe_engine.errors import UsageError
from wordlathe_engine.models.hub import HubError, in_child
from wordlathe_engine.progress import Cancel, Report, Work

_VARIABLES = ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")


@dataclass(frozen=True)
class Account:
    has_stored_token: bool = False
    variable: str = ""
    """The environment variable whose token is used instead."""
    user: str = ""
    """Known only just after signing in, since asking takes the network."""

    def describe(self) -> str:
        if self.variable:
            return f"Signed in by the variable {self.variable}, which comes before any stored token."
        if self.user:
            return f"Signed in as {self.user}."
        return "Signed in." if self.has_stored_token else "Not signed in."


def look(cancel: Cancel) -> Work[Account]:
    """It uses no network."""
    return in_child(_look, cancel=cancel)


def sign_in(token: str, cancel: Cancel) -> Work[Account]:
    """The token is stored only if the Hub accepts it."""
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise UsageError("That is not a token: it has spaces or unusual characters.", "Copy it again.")
    return in_child(_sign_in, token, cancel=cancel)


def sign_out(cancel: Cancel) -> Work[Account]:
    return in_child(_sign_out, cancel=cancel)


def _look(report: Report) -> Account:
    from huggingface_hub import constants

    stored = Path(constants.HF_TOKEN_PATH)  # `get_token` may use the network, to renew it.
    variable = next((name for name in _VARIABLES if os.environ.get(name)), "")
    return Account(stored.is_file() and stored.stat().st_size > 0, variable)


def _sign_in(token: str, report: Report) -> Account:
    from huggingface_hub import errors, login

    from wordlathe_engine.models.hub.client import api, explained

    with explained("your account"):
        try:
            user = str(api().whoami(token)["name"])
        except errors.HfHubHTTPError as error:
            if error.response.status_code in (401, 403):
                raise HubError(
                    "Hugging Face does not accept that token.", "Copy it again, or make a new one."
                ) from None
            raise
        login(token)
    return replace(_look(report), user=user)


def _sign_out(report: Report) -> Account:
    from huggingface_hub import logout

    from wordlathe_engine.models.hub.client import explained

    environment = {name: os.environ.pop(name) for name in _VARIABLES if name in os.environ}
    with explained("your account"):
        logout()  # With a variable set, it would do its work and then raise.
    os.environ.update(environment)
    return _look(report)
