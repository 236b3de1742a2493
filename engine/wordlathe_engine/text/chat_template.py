"""A model's chat template, rendered in Jinja's sandbox as transformers renders it."""

import json
import time
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension, loopcontrols
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wordlathe_engine.errors import UsageError
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.profile import TextProfile

PLAIN_TEMPLATE = (
    "{% for message in messages %}"
    "{% if message.role != 'system' %}{{ message.role | capitalize }}: {% endif %}"
    "{{ message.content + '\\n\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)
_RENDER_LIMIT_S = 5
_LARGEST_PRODUCT = 10_000_000
# A noncharacter. It is slipped into markers that a message spells out, so that they stay text.
_GUARD = "\ufdd0"
_PROBE = "wordlathe probe"


class ChatTemplate:
    def __init__(self, profile: TextProfile, override: str = "", static_prompt: str = "") -> None:
        self._profile, self._static_prompt = profile, static_prompt
        self.is_fallback = not (override.strip() or profile.chat_template)
        self._sandbox = _Sandbox()
        try:
            self._template = self._sandbox.from_string(
                override if override.strip() else profile.chat_template or PLAIN_TEMPLATE
            )
        except jinja2.TemplateSyntaxError as error:
            raise UsageError(
                f"The chat template has a mistake on line {error.lineno}: {error.message}.",
                "Correct or override the template.",
            ) from error

    @cached_property
    def takes_system_role(self) -> bool:
        try:
            return _PROBE in self._render([Message("system", _PROBE), Message("user", "Hi")], True)
        except UsageError:
            return False

    @cached_property
    def end_of_turn_ids(self) -> list[int]:
        """The marker that the template writes after a reply. It is not always the model's EOS."""
        try:
            text = self._render([Message("user", "Hi"), Message("assistant", _PROBE)], False)
        except UsageError:
            return []
        tokenizer = self._profile.target
        marker = tokenizer.marker_pattern.match(text.partition(_PROBE)[2].lstrip())
        return [tokenizer.specials[marker[0]]] if marker else []

    @property
    def stop_strings(self) -> list[str]:
        return ["\nUser:"] if self.is_fallback else []

    def encode(self, messages: Sequence[Message]) -> tuple[str, list[int]]:
        """The prompt that asks for the next reply, as text and as ids."""
        tokenizer = self._profile.source
        guarded = [
            Message(role, tokenizer.marker_pattern.sub(lambda m: m[0][0] + _GUARD + m[0][1:], content))
            for role, content in self._fold_system(messages)
        ]
        rendered = self._render(guarded, True)
        text = tokenizer.joined(self._static_prompt, rendered)
        if guarded == self._fold_system(messages):
            ids = tokenizer.encode(text)
        else:
            ids = tokenizer.encode_around_markers(text, lambda part: part.replace(_GUARD, ""))
        # A model's own template writes every marker it needs, BOS included.
        ids = tokenizer.frame(ids) if self.is_fallback or self._static_prompt else ids
        return self._static_prompt + rendered.replace(_GUARD, ""), ids

    def _fold_system(self, messages: Sequence[Message]) -> list[Message]:
        if len(messages) < 2 or messages[0].role != "system" or self.takes_system_role:
            return list(messages)
        system, first, *rest = messages
        return [Message(first.role, f"{system.content}\n\n{first.content}"), *rest]

    def _render(self, messages: Sequence[Message], add_generation_prompt: bool) -> str:
        self._sandbox.deadline = time.monotonic() + _RENDER_LIMIT_S
        try:
            return self._template.render(
                messages=[message._asdict() for message in messages],
                add_generation_prompt=add_generation_prompt,
                tools=None,
                documents=None,
                **self._profile.markers,
            )
        except Exception as error:  # A template is a program, and can fail in any way.
            raise UsageError(
                f"The chat template failed: {error}.", "Correct or override the template."
            ) from error


class _GenerationTag(Extension):
    """`{% generation %}` marks the reply for training. Here it just writes its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    def __init__(self) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _GenerationTag])
        self.deadline = 0.0
        self.filters["tojson"] = lambda value, ensure_ascii=False, **style: json.dumps(
            value, ensure_ascii=ensure_ascii, **style
        )
        self.globals.update(raise_exception=_refuse, strftime_now=lambda form: datetime.now().strftime(form))

    def call(self, context: Context, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() > self.deadline:
            _refuse(f"it ran for more than {_RENDER_LIMIT_S} seconds")
        return super().call(context, callee, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        left_size, right_size = (
            len(side) if hasattr(side, "__len__") else abs(side) for side in (left, right)
        )
        if operator == "**" or left_size * right_size > _LARGEST_PRODUCT:
            _refuse("it builds a value that is too large")
        return super().call_binop(context, operator, left, right)


def _refuse(reason: str) -> NoReturn:
    raise jinja2.TemplateError(reason)
