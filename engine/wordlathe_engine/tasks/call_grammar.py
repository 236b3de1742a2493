"""The grammar, in llguidance's Lark, of a reply that may call tools."""

import json
import re

from wordlathe_engine.sampling.formats import BadFormat, schema_grammar
from wordlathe_engine.text.reasoning import CLOSE, OPEN, Thinking
from wordlathe_engine.text.tokenizer import Tokenizer
from wordlathe_engine.text.tools import CallSyntax, Tool, Toolset

_ANY = "/(?s:.*)/"
_TAG = re.compile(r"(<[^<>]+>|\[\w+\])")
_ONLY_DESCRIBE = {"type", "properties", "required", "title", "description", "$schema"}
_LENIENT = {"lenient": True, "whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def call_grammar(
    toolset: Toolset, syntax: CallSyntax, tokenizer: Tokenizer, thinking: Thinking, answer_schema: str = ""
) -> str:
    """The answer, when there is no call, is free text or else follows `answer_schema`."""

    def forms(part: str) -> list[str]:
        """A tag that is one token, but no marker, may also be written letter by letter."""
        is_token = part in tokenizer.specials or (_TAG.fullmatch(part) and part in tokenizer.ids)
        token = [f"<[{tokenizer.ids[part]}]>"] if is_token else []
        return token if part in tokenizer.specials else [json.dumps(part), *token]

    def spell(text: str) -> str:
        return " ".join(f"({' | '.join(forms(part))})" for part in _TAG.split(text) if part)

    def through(name: str, starts: list[str], end: str) -> str:
        """Rules for any text that begins in one of these ways, up to the first `end`."""
        ways = [f"{start} {form}" for start in starts for form in forms(end)]
        rules = [f"{name}_{n}{'' if '<[' in way else '[lazy]'}: {way}" for n, way in enumerate(ways)]
        return "\n".join([f"{name}: " + " | ".join(f"{name}_{n}" for n in range(len(ways))), *rules])

    # Text can lead up to a call only where a tag, such as <tool_call>, marks its start.
    tag = found[0] if (found := _TAG.match(syntax.opening)) else ""
    more = f"({spell(syntax.between)} call)*" if toolset.parallel and syntax.between else ""
    rules = [
        f"calls: {spell(syntax.opening.removeprefix(tag))} call {more} {spell(syntax.closing)}",
        "call: " + " | ".join(f"call_{number}" for number, _ in enumerate(toolset.allowed)),
        *(
            f"call_{number}: {spell(tool.name + syntax.middle)} {_arguments(tool)}"
            for number, tool in enumerate(toolset.allowed)
        ),
        r"SPACE: /[ \n]{1,4}/",
        rf"FREE: {_ANY} & ~/\s*{OPEN}(?s:.*)/" if thinking == "may" else f"FREE: {_ANY}",
    ]
    if toolset.required:
        rules.append(f"answer: {spell(tag)} calls")
    elif answer_schema:
        rules.append(f"answer: {spell(tag)} calls | {_json(answer_schema)}")
    elif syntax.bare_opening:
        heads = [json.dumps(syntax.bare_opening + tool.name + syntax.middle) for tool in toolset.allowed]
        bare = [f'{head} {_arguments(tool)} "}}"' for head, tool in zip(heads, toolset.allowed, strict=True)]
        rules += [
            rf"WORDS: FREE & ~(/\s*/ ({' | '.join(heads)}) {_ANY})",
            "answer: " + " | ".join(["WORDS", "lead calls", *bare]),
            through("lead", ["WORDS"], tag),
        ]
    elif tag:
        rules += ["answer: FREE | lead calls", through("lead", ["FREE"], tag)]
    else:
        first = re.escape(syntax.opening[0])
        rules += ["answer: WORDS | calls", rf"WORDS: FREE & /\s*[^{first}\s](?s:.*)/"]
    if thinking == "no":
        return "\n".join(["start: answer", *rules])
    if thinking == "begun":
        return "\n".join(["start: thoughts SPACE? answer", through("thoughts", [_ANY], CLOSE), *rules])
    thoughts = through("thoughts", [f"{form} {_ANY}" for form in forms(OPEN)], CLOSE)
    return "\n".join(["start: (thoughts SPACE?)? answer", thoughts, *rules])


def _arguments(tool: Tool) -> str:
    has_none = not tool.parameters.get("properties") and tool.parameters.keys() <= _ONLY_DESCRIBE
    schema = tool.parameters | {"type": "object"} | ({"additionalProperties": False} if has_none else {})
    try:
        return _json(json.dumps(schema))
    except BadFormat as error:
        if tool.strict:
            raise BadFormat(f"The tool {tool.name}: {error.cause}", error.next_step) from None
        return "%json " + json.dumps(schema | {"x-guidance": _LENIENT})


def _json(schema: str) -> str:
    """As the json_schema option would hold a result to it."""
    return "%json " + json.dumps(json.loads(schema_grammar(schema))["grammars"][0]["json_schema"])
