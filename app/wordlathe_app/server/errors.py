"""Failures, in the shape that OpenAI's clients expect."""

from typing import Any

from wordlathe_engine.errors import Cancelled, PromptTooLong, UsageError, WordlatheError


class ApiError(Exception):
    def __init__(
        self, message: str, param: str | None = None, status: int = 400, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.message, self.param, self.status, self.code = message, param, status, code

    @property
    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = "rate_limit_error" if self.status == 429 else kind
        return {"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}}


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case PromptTooLong():
            return ApiError(str(error), code="context_length_exceeded")
        case UsageError():
            return ApiError(str(error))
        case Cancelled():
            return ApiError("The server was stopped.", status=503)
        case WordlatheError():
            return ApiError(str(error), status=500)
    return ApiError(f"Wordlathe met a fault of its own: {error!r}. Please report it.", status=500)
