"""Failures that are meant for the user's eyes."""


class WordlatheError(Exception):
    """Something went wrong. `cause` says what, `next_step` says what to do about it."""

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause} {self.next_step}".strip()


class UsageError(WordlatheError):
    """The request itself is at fault: a bad option, or an empty or over-long prompt."""


class PromptTooLong(UsageError):
    def __init__(self, cause: str, next_step: str, tokens: int = 0) -> None:
        super().__init__(cause, next_step)
        self.tokens = tokens


class Cancelled(WordlatheError):
    """The user stopped the work before it had anything to show."""

    def __init__(self, cause: str = "Cancelled.", next_step: str = "") -> None:
        super().__init__(cause, next_step)
