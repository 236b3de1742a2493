"""From a request to the exact tokens that the model will read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from wordlathe_engine.errors import PromptTooLong, UsageError
from wordlathe_engine.options import Values
from wordlathe_engine.options.rules import has_format
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.text.limits import check_prompt
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.reasoning import Thinking, split_reasoning
from wordlathe_engine.text.sequences import shared_length
from wordlathe_engine.text.tokenizer import Tokenizer
from wordlathe_engine.text.tools import CallSyntax


@dataclass(frozen=True)
class Prompt:
    text: str
    ids: list[int]
    static_length: int = 0
    """How many of `ids` lie wholly in the user's static prompt. The next may span the join."""
    target_start: list[int] = field(default_factory=list)
    """What an encoder-decoder model has already written, or must write first."""
    end_ids: list[int] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    """Where a chat turn ends, besides the model's own end tokens."""
    left_out: int = 0
    """How many of a chat's oldest turns no longer fit. The system prompt is not counted, and always stays."""
    notices: list[str] = field(default_factory=list)
    continued_length: int = 0
    """How many of a decoder's `ids` are the result so far."""
    keeps_log_probs: bool = False
    reports_reading: bool = False
    thinking: Thinking = "no"
    call_syntax: CallSyntax | None = None
    """How the reply would call a tool, where it may."""
    grammar: str = ""
    """What the result must follow. It stands in for the options that give a format."""


def build_prompt(loaded: LoadedModel, request: Request, values: Values) -> Prompt:
    """Raises UsageError when the prompt is empty or too long."""
    _check(request, values["static_prompt"])
    source = loaded.text.source
    static = values["static_prompt"]
    static_ids = source.frame(source.encode(static)) if static else []
    continued = _continued_ids(loaded, request.continued)
    besides = len(continued) if loaded.is_decoder else loaded.text.implicit_source_tokens

    if isinstance(request.prompt, str):
        if given := _checked_ids(source, request.prompt_ids):
            ids = static_ids + source.frame(given)[len(source.opening) :] if static else given
        else:
            ids = source.encode(source.joined(static, request.prompt))
        notices = [] if values["thinking"] else ["thinking: Only a chat can be told not to think."]
        prompt = Prompt(static + request.prompt, source.frame(ids), notices=notices, grammar=request.grammar)
    else:
        prompt = _chat_prompt(loaded, request, request.prompt, values, besides)
    # A decoder can go on from a start token alone; an encoder needs words inside its frame.
    if not (prompt.ids + continued if loaded.is_decoder else prompt.ids[len(source.frame([])) :]):
        raise UsageError("The prompt has nothing that this model can read.", "Type some words first.")
    prompt = replace(
        _note_unreadable(loaded, prompt),
        keeps_log_probs=request.keeps_log_probs,
        reports_reading=request.reports_reading,
    )

    if loaded.is_decoder:
        prompt = replace(
            prompt,
            text=prompt.text + _added_text(loaded, prompt.ids, continued),
            ids=prompt.ids + continued,
            continued_length=len(continued),
            static_length=shared_length(static_ids, prompt.ids[:-1]),
        )
        length = len(prompt.ids) + 1  # With room for one new token.
    else:
        prompt = replace(
            _cut_source(loaded, prompt, values), target_start=loaded.text.forced_start + continued
        )
        length = len(prompt.ids) + besides
    if length > loaded.context_length:
        raise PromptTooLong(
            f"The prompt is {len(prompt.ids):,} tokens long, and this model's context holds "
            f"{loaded.context_length:,}{', the result included' if loaded.is_decoder else ''}.",
            "Shorten it, or choose a smaller model: that is all that this computer's memory can hold."
            if loaded.context_length == loaded.tokens_in_memory
            else "Shorten it, or choose a model with a longer context.",
            len(prompt.ids),
        )
    return prompt


def _check(request: Request, static_prompt: str) -> None:
    if isinstance(request.prompt, str):
        if request.toolset.tools:
            raise UsageError("Only the reply to a chat can call tools.", "Pass a list of messages.")
        check_prompt(request.prompt, static_prompt)
        return
    asked = [turn.content for turn in request.prompt if turn.role == "user"]
    check_prompt(asked[-1] if asked else "", *(turn.content for turn in request.prompt), static_prompt)
    if request.prompt[-1].role not in ("user", "tool"):
        raise UsageError("A chat must end with a message from the user, or a tool's result.")


def _chat_prompt(
    loaded: LoadedModel, request: Request, messages: Sequence[Message], values: Values, besides: int
) -> Prompt:
    from wordlathe_engine.tasks.call_grammar import call_grammar
    from wordlathe_engine.text.chat_fit import fit_chat
    from wordlathe_engine.text.chat_template import ChatTemplate

    toolset, grammar = request.toolset, request.grammar
    if toolset.tools and (grammar or values.get("regex") or values.get("choices")):
        raise UsageError("A reply that may call tools can be given no format but a JSON schema.")
    may_think = values["thinking"] and not (grammar or has_format(values))
    template = ChatTemplate(
        loaded.text, request.chat_template, values["static_prompt"], toolset.tools, may_think
    )
    messages = [  # Models are trained without their earlier reasoning, and it would fill the context.
        turn._replace(content=split_reasoning(turn.content)[1]) if turn.role == "assistant" else turn
        for turn in messages
    ]
    if request.keeps_all_turns:
        (text, ids), left_out = template.encode(messages), 0
    else:
        reply_room = min(values["max_length"], loaded.context_length // 4) if loaded.is_decoder else 0
        text, ids, left_out = fit_chat(
            template, loaded.text.source, messages, loaded.context_length - besides, reply_room
        )
    thinking = template.thinking_after(text)
    if toolset.tools:
        schema = values.get("json_schema", "")
        grammar = call_grammar(toolset, template.call_syntax, loaded.text.target, thinking, schema)
    notices = []
    if template.is_fallback:
        notices.append("This model has no chat template, so turns are labelled “User:” and “Assistant:”.")
    if messages[0].role == "system" and not template.takes_system_role:
        notices.append(
            "This model's template has no system role, so the system prompt opens the first message."
        )
    if left_out:
        notices.append(f"The oldest {left_out} messages no longer fit the context and were left out.")
    return Prompt(
        text,
        ids,
        end_ids=template.end_of_turn_ids,
        stops=template.stop_strings,
        left_out=left_out,
        notices=notices,
        thinking=thinking,
        call_syntax=template.call_syntax if toolset.tools else None,
        grammar=grammar,
    )


def _continued_ids(loaded: LoadedModel, continued: str | Sequence[int]) -> list[int]:
    target = loaded.text.target
    if isinstance(continued, str):
        return (target.encode_joined if loaded.is_decoder else target.encode_literally)(continued)
    return _checked_ids(target, continued)


def _checked_ids(tokenizer: Tokenizer, ids: Sequence[int]) -> list[int]:
    if not all(0 <= token < len(tokenizer.pieces) for token in ids):
        raise UsageError("These tokens are not this model's.", "Pass their text instead.")
    return list(ids)


def _added_text(loaded: LoadedModel, before: list[int], added: list[int]) -> str:
    decode = loaded.text.source.decode
    return decode(before + added)[len(decode(before)) :] if added else ""


def _note_unreadable(loaded: LoadedModel, prompt: Prompt) -> Prompt:
    source = loaded.text.source
    lost = list(dict.fromkeys(source.unreadable(prompt.text))) if source.unknown_id in prompt.ids else []
    if not lost:
        return prompt
    listed = ", ".join(f"“{text[:20]}”" for text in lost[:5]) + (" and more" if len(lost) > 5 else "")
    return replace(
        prompt,
        notices=[*prompt.notices, f"This model has no tokens for {listed}, and reads them as unknown."],
    )


def _cut_source(loaded: LoadedModel, prompt: Prompt, values: Values) -> Prompt:
    source = loaded.text.source
    limit = max(values["max_input_length"], len(source.frame([])) + 1)
    if not values["max_input_length"] or len(prompt.ids) <= limit:
        return prompt
    ids = prompt.ids[: limit - len(source.closing)] + source.closing
    notice = f"Only {limit:,} of the source's {len(prompt.ids):,} tokens were read, as max_input_length asks."
    return replace(prompt, ids=ids, notices=[*prompt.notices, notice])
