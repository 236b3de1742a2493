"""Running a chat template in Jinja's sandbox, as transformers runs it."""

import functools
import json
import time
from contextvars import ContextVar
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension, loopcontrols
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wordlathe_engine.errors import UsageError

_RENDER_LIMIT_S = 5
_LARGEST_PRODUCT = 10_000_000
_NEXT_STEP = "Correct or override the template."
_deadline = ContextVar[float]("deadline")


@functools.lru_cache(8)
def compile_template(source: str) -> jinja2.Template:
    try:
        return _Sandbox().from_string(source)
    except jinja2.TemplateSyntaxError as error:
        raise UsageError(
            f"The chat template has a mistake on line {error.lineno}: {error.message}.", _NEXT_STEP
        ) from error


def render(template: jinja2.Template, **variables: object) -> str:
    _deadline.set(time.monotonic() + _RENDER_LIMIT_S)
    try:
        return template.render(**variables)
    except Exception as error:  # A template is a program, and can fail in any way.
        raise UsageError(f"The chat template failed: {error}.", _NEXT_STEP) from error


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
        self.filters["tojson"] = lambda value, ensure_ascii=False, **style: json.dumps(
            value, ensure_ascii=ensure_ascii, **style
        )
        self.globals.update(raise_exception=_refuse, strftime_now=lambda form: datetime.now().strftime(form))

    def call(self, context: Context, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() > _deadline.get():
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
