"""Answering one request: from its body to the chunks, or the whole, of its reply."""

import secrets
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from wordlathe_app.server.bodies import ChatBody, CompletionBody, read_body
from wordlathe_app.server.choices import ChatChoice, Json, ResponseChoice, TextChoice
from wordlathe_app.server.errors import ApiError
from wordlathe_app.server.offers import Offers
from wordlathe_app.server.options import ChosenOptions, top_logprobs
from wordlathe_app.server.prompts import chat_request, completion_requests
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.options import Preset
from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks import Failed, Finished, LoadedModel, Request, Run, Started, Text

_NO_PRESET = Preset("", {})


class Completion:
    """Making one checks all that can be checked without the model."""

    def __init__(self, data: bytes, is_chat: bool, offers: Offers) -> None:
        body, extras = read_body(data, ChatBody) if is_chat else read_body(data, CompletionBody)
        self._body, self.streams = body, body.stream
        self._options, self._top = ChosenOptions(body, extras), top_logprobs(body)
        self.offer = offers.find(body.model)
        self._preset = preset = self.offer.preset or _NO_PRESET
        self.requests = (
            [chat_request(body, preset)] if isinstance(body, ChatBody) else completion_requests(body, preset)
        )
        self.runs: dict[int, Run] = {}
        """By choice, as they finish."""
        self._choices: dict[int, ResponseChoice] = {}
        self._noticed: dict[str, None] = {}
        self._heading = {
            "id": f"{'chatcmpl' if is_chat else 'cmpl'}-{secrets.token_hex(12)}",
            "object": "chat.completion" if is_chat else "text_completion",
            "created": int(time.time()),
            "model": self.offer.id,
        }

    def chunks(self, engine: Engine, cancel: Cancel) -> Generator[Json]:
        """The scheduler's task. It is silent until the model writes, so that a refusal has its status."""
        loaded, body = engine.loaded, self._body
        assert loaded
        options = self._options.over(self._preset.options, loaded)
        self.requests = [_with_text(request, loaded) for request in self.requests]
        requests = [
            replace(request, options=options, sample=sample, keeps_log_probs=True)
            for request in self.requests
            for sample in range(body.n)
        ]
        heading = self._heading | ({"object": "chat.completion.chunk"} if isinstance(body, ChatBody) else {})
        reports_usage = bool(body.stream_options and body.stream_options.include_usage)
        with closing(engine.generate_many(requests, cancel=cancel)) as events:
            for event in events:
                for delta in self._take(event, requests, loaded):
                    notices = self._notices() if delta["finish_reason"] else {}
                    yield (
                        heading | {"choices": [delta]} | notices | ({"usage": None} if reports_usage else {})
                    )
        if cancel.is_set():
            raise Cancelled
        if reports_usage:
            yield heading | {"choices": [], "usage": self.usage()}

    def whole(self) -> Json:
        choices = [self._choices[index].whole(run.outputs[0]) for index, run in sorted(self.runs.items())]
        return self._heading | {"choices": choices, "usage": self.usage()} | self._notices()

    def usage(self) -> Json:
        """A prompt counts once, however many choices it has."""
        firsts = [run for index, run in self.runs.items() if index % self._body.n == 0]
        read = sum(len(run.prompt_ids) for run in firsts)
        written = sum(len(run.outputs[0].new_ids) for run in self.runs.values())
        return {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": sum(run.reused_tokens for run in firsts)},
        }

    def _notices(self) -> Json:
        return {"notices": list(self._noticed)} if self._noticed else {}

    def _take(self, event: object, requests: list[Request], loaded: LoadedModel) -> list[Json]:
        match event:
            case Started(index=index, prompt=prompt):
                self._noticed |= dict.fromkeys(prompt.notices)
                common, request = (index, loaded.text.target, self._top), requests[index]
                if isinstance(self._body, ChatBody):
                    tools = [tool.name for tool in request.toolset.allowed]
                    self._choices[index] = ChatChoice(*common, prompt, tools)
                else:
                    text = request.prompt if isinstance(request.prompt, str) else request.prompt[-1].content
                    self._choices[index] = TextChoice(*common, text, self._body.echo)
            case Text(index=index, text=text):
                return self._choices[index].push(text)
            case Finished(index=index, run=run):
                self.runs[index] = run
                if run.outputs[0].stop_reason != "cancelled":
                    return self._choices[index].finish(run.outputs[0])
            case Failed(error=error):
                raise error
        return []


def _with_text(request: Request, loaded: LoadedModel) -> Request:
    if not request.prompt_ids:
        return request
    if not all(0 <= token < len(loaded.text.source.pieces) for token in request.prompt_ids):
        raise ApiError("These token ids are not this model's.", "prompt")
    return replace(request, prompt=loaded.text.source.decode(request.prompt_ids))
