"""From a chat to a prompt, through the model's chat template."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.profile import TextProfile
from wordlathe_engine.text.reasoning import OPEN, Thinking, can_think, without_thinking
from wordlathe_engine.text.template_sandbox import compile_template, render
from wordlathe_engine.text.tools import (
    PLAIN_SYNTAX,
    CallSyntax,
    Tool,
    in_plain_words,
    learn_syntax,
    template_variables,
)

PLAIN_TEMPLATE = (
    "{% for message in messages %}"
    "{% if message.role != 'system' %}{{ message.role | capitalize }}: {% endif %}"
    "{{ message.content + '\\n\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)
# A noncharacter. It is slipped into markers that a message spells out, so that they stay text.
_GUARD = "\ufdd0"
_PROBE = "wordlathe probe"


class ChatTemplate:
    def __init__(
        self,
        profile: TextProfile,
        override: str = "",
        static_prompt: str = "",
        tools: Sequence[Tool] = (),
        thinking: bool = True,
    ) -> None:
        self._profile, self._static_prompt = profile, static_prompt
        self._tools, self._thinking = tools, thinking
        self.is_fallback = not (override.strip() or profile.chat_template)
        self._source = override if override.strip() else profile.chat_template or PLAIN_TEMPLATE
        self._template = compile_template(self._source)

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

    @cached_property
    def call_syntax(self) -> CallSyntax:
        return learn_syntax(lambda messages, tools: self._render(messages, False, tools)) or PLAIN_SYNTAX

    def thinking_after(self, prompt: str) -> Thinking:
        if not (self._thinking and can_think(self._source)):
            return "no"
        return "begun" if prompt.rstrip().endswith(OPEN) else "may"

    def encode(self, messages: Sequence[Message]) -> tuple[str, list[int]]:
        """The prompt that asks for the next reply, as text and as ids."""
        tokenizer, tools = self._profile.source, self._tools
        has_calls = any(message.calls or message.role == "tool" for message in messages)
        if (tools or has_calls) and self.call_syntax is PLAIN_SYNTAX:
            messages, tools = in_plain_words(messages, tools), ()
        rendered = self._render(self._fold_system(messages, tools), True, tools)
        if not self._thinking:
            rendered = without_thinking(rendered, self._source)
        text = tokenizer.joined(self._static_prompt, rendered)
        if _GUARD in rendered:
            ids = tokenizer.encode_around_markers(text, lambda part: part.replace(_GUARD, ""))
        else:
            ids = tokenizer.encode(text)
        # A model's own template writes every marker it needs, BOS included.
        ids = tokenizer.frame(ids) if self.is_fallback or self._static_prompt else ids
        return self._static_prompt + rendered.replace(_GUARD, ""), ids

    def _fold_system(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Sequence[Message]:
        if len(messages) < 2 or messages[0].role != "system":
            return messages
        system, first, *rest = messages
        is_kept = self.takes_system_role
        if is_kept and messages[-1].role == "tool":  # Mistral's template drops it after a tool's result.
            is_kept = _PROBE in self._render([Message("system", _PROBE), first, *rest], True, tools)
        return (
            messages if is_kept else [first._replace(content=f"{system.content}\n\n{first.content}"), *rest]
        )

    def _guarded(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._profile.source.marker_pattern.sub(lambda m: m[0][0] + _GUARD + m[0][1:], value)
        if isinstance(value, dict):
            return {self._guarded(key): self._guarded(entry) for key, entry in value.items()}
        return list(map(self._guarded, value)) if isinstance(value, list) else value

    def _render(
        self, messages: Sequence[Message], add_generation_prompt: bool, tools: Sequence[Tool] = ()
    ) -> str:
        return render(
            self._template,
            **self._guarded(template_variables(messages, tools)),
            add_generation_prompt=add_generation_prompt,
            enable_thinking=self._thinking,
            documents=None,
            **self._profile.markers,
        )
