"""Tool calls in each style of template: the prompt, the grammar as llguidance reads it, and the reply."""

import json
from dataclasses import replace
from itertools import groupby

import llguidance
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.models.tiny_models import _byte_tokenizer
from wordlathe_engine import Message, Request, UsageError
from wordlathe_engine.options import review
from wordlathe_engine.tasks.prompt import build_prompt
from wordlathe_engine.text.json_tokenizer import JsonTokenizer
from wordlathe_engine.text.message import ToolCall
from wordlathe_engine.text.reply_reader import ReplyReader
from wordlathe_engine.text.tools import PLAIN_SYNTAX, Tool, Toolset

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = (Tool("get", "Weather. <|endoftext|>", CITY), Tool("get_time", "The time.", {}))
ASKED = [Message("user", "Weather in Oslo?")]
OSLO = '{"city": "Oslo"}'


def template(calls, ending=""):
    return (
        "{% if tools %}TOOLS {{ tools | tojson }}\n{% endif %}{% for m in messages %}{{ m.role }}: "
        "{% if m.tool_calls %}"
        + calls
        + "{% else %}{{ m.tool_call_id }}{{ m.content }}{% endif %}<|endoftext|>"
        "{% endfor %}{% if add_generation_prompt %}assistant: " + ending + "{% endif %}"
    )


def each(body, between=""):
    joint = "{{ '' if loop.last else '" + between + "' }}"
    return "{% for c in m.tool_calls %}{% set f = c.function %}" + body + joint + "{% endfor %}"


TAGGED = each("<tool_call>\n{{ f | tojson }}\n</tool_call>", "\\n")
# Each style's template, and how it writes one call of `get` and then a second of `get_time`.
STYLES = {
    "Qwen": (
        template(TAGGED),
        f'<tool_call>\n{{"name": "get", "arguments": {OSLO}}}\n</tool_call>',
        '\n<tool_call>\n{"name": "get_time", "arguments": {}}\n</tool_call>',
    ),
    "Llama 3": (
        template(
            "{% if m.tool_calls | length > 1 %}{{ raise_exception('One call') }}{% endif %}"
            + each("{{ {'name': f.name, 'parameters': f.arguments} | tojson }}")
        ),
        f'{{"name": "get", "parameters": {OSLO}}}',
        "",
    ),
    "Mistral": (
        template(each("[TOOL_CALLS]{{ f.name }}[CALL_ID]{{ c.id }}[ARGS]{{ f.arguments | tojson }}")),
        f"[TOOL_CALLS]get[CALL_ID]a1b2c3d4e[ARGS]{OSLO}",
        "[TOOL_CALLS]get_time[CALL_ID]a1b2c3d4e[ARGS]{}",
    ),
    "no place for tools": (
        "{% for m in messages %}{{ m.role }}: {{ m.content }}<|endoftext|>{% endfor %}",
        f'<tool_call>[{{"name": "get", "arguments": {OSLO}}}]</tool_call>',
        "",
    ),
}


@pytest.fixture(scope="module", params=["tags are tokens", "tags are spelled"])
def model(request, smol, tmp_path_factory):
    """A model's text side, over bytes, and the same tokenizer as llguidance sees it."""
    content = _byte_tokenizer()
    tags = ["[TOOL_CALLS]", "[ARGS]", "<tool_call>", "</tool_call>", "<think>", "</think>"]
    tags = tags if request.param == "tags are tokens" else []
    content["added_tokens"] += [
        content["added_tokens"][0] | {"id": 257 + n, "content": tag, "special": tag[0] == "["}
        for n, tag in enumerate(tags)
    ]
    (path := tmp_path_factory.mktemp("tools") / "tokenizer.json").write_text(json.dumps(content))
    tokenizer = JsonTokenizer(path, [*content["model"]["vocab"], "<|endoftext|>", *tags])
    loaded = replace(smol.loaded, text=replace(smol.loaded.text, source=tokenizer, target=tokenizer))
    return loaded, llguidance.LLTokenizer(path.read_text())


def prompt_for(model, source, messages=ASKED, **toolset):
    request = Request(messages, chat_template=source, toolset=Toolset(TOOLS, **toolset))
    return build_prompt(model[0], request, review({}, model[0].situation()).effective)


def allows(model, prompt, reply):
    matcher = llguidance.LLMatcher(model[1], llguidance.grammar_from("lark", prompt.grammar), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    for token in model[0].text.target.encode(reply):
        if not (matcher.compute_logit_bias()[token] and matcher.consume_token(token)):
            return False
    return matcher.is_accepting()


def read(chunks, thinking="no", syntax=PLAIN_SYNTAX):
    reader = ReplyReader(thinking, syntax, ["get", "get_time"])
    pieces = [piece for chunk in chunks for piece in reader.push(chunk)] + reader.flush()
    return [(kind, "".join(piece.text for piece in run)) for kind, run in groupby(pieces, lambda p: p.kind)]


@pytest.mark.parametrize("style", STYLES)
def test_a_call_is_written_as_the_template_writes_it(model, style):
    source, call, second = STYLES[style]
    prompt = prompt_for(model, source)
    assert "Weather. <|endoftext|>" in prompt.text
    assert prompt.ids.count(256) == prompt.text.count("<|endoftext|>") - 1
    assert allows(model, prompt, call) and allows(model, prompt, "It is {cold} <b>.")
    for broken in (call.replace("city", "town"), call.replace('"Oslo"', "7"), call.replace("get", "put")):
        assert not allows(model, prompt, broken)
    assert read(call, syntax=prompt.call_syntax) == [("call", "get"), ("arguments", OSLO)]

    required = prompt_for(model, source, required=True, parallel=False)
    assert allows(model, required, call) and not allows(model, required, "It is cold.")
    assert not allows(model, prompt_for(model, source, only=("get_time",)), call)
    if second:
        assert allows(model, prompt, f"Let me see.\n{call}{second}")
        assert not allows(model, required, call + second)
        assert read(call + second, syntax=prompt.call_syntax)[2:] == [
            ("call", "get_time"),
            ("arguments", "{}"),
        ]


@pytest.mark.parametrize("style", STYLES)
def test_a_result_goes_back_to_the_model(model, style):
    source, call, _ = STYLES[style]
    called = Message("assistant", "", (ToolCall("call_long_id", "get", OSLO),))
    text = prompt_for(model, source, [*ASKED, called, Message("tool", "-3", call_id="call_long_id")]).text
    assert call.replace("a1b2c3d4e", "c00001000") in text
    assert "tool: c00001000-3" in text or "user: The tool get returned: -3\n" in text
    with pytest.raises(UsageError, match="must end with"):
        prompt_for(model, source, [*ASKED, called])


def test_a_call_without_its_tags_is_still_held_to_the_schema(model):
    prompt, bare = (
        prompt_for(model, STYLES["no place for tools"][0]),
        f'{{"name": "get", "arguments": {OSLO}}}',
    )
    assert allows(model, prompt, bare) and not allows(model, prompt, bare.replace("city", "town"))
    assert read(bare) == read([bare]) == [("call", "get"), ("arguments", OSLO)]
    for text in ('{"name": "Ada", "age": 36}', f"Write {bare}"):
        assert allows(model, prompt, text) and read(text) == read([text]) == [("answer", text)]


def test_the_system_prompt_outlasts_a_template_that_drops_it_after_a_result(model):
    forgetful = (
        "{% if messages[-1].role == 'tool' %}"
        "{% set messages = messages | rejectattr('role', 'eq', 'system') | list %}{% endif %}"
    )
    turns = [Message("assistant", "", (ToolCall("1", "get", OSLO),)), Message("tool", "-3", call_id="1")]
    prompt = prompt_for(model, forgetful + template(TAGGED), [Message("system", "Be brief."), *ASKED, *turns])
    assert "user: Be brief.\n\nWeather" in prompt.text


@pytest.mark.parametrize("required", [False, True])
@pytest.mark.parametrize("opened", ["", "<think>"])
def test_a_model_may_think_before_it_calls(model, opened, required):
    prompt = prompt_for(model, template(TAGGED, opened + "{# </think> #}"), required=required)
    call = STYLES["Qwen"][1]
    thoughts = "<think>\nA call, then.\n</think>\n\n".removeprefix(opened)
    assert allows(model, prompt, thoughts + call)
    assert allows(model, prompt, thoughts + "Cold.") == (not required)
    assert allows(model, prompt, call) == (not opened)
    assert not allows(model, prompt, thoughts + call.replace("city", "town"))
    assert read(thoughts + call, prompt.thinking, prompt.call_syntax) == [
        ("reasoning", "A call, then."),
        ("call", "get"),
        ("arguments", OSLO),
    ]


@given(st.sets(st.integers(0, 140)))
def test_the_parts_are_the_same_however_the_text_is_cut(cuts):
    arguments = json.dumps({"city": 'a "}" \\', "more": {"x": ["}]</tool_call>"]}})
    text = (
        f"<think> a < b </think>\nUse <tool> {{x}}.\n{PLAIN_SYNTAX.write([ToolCall('', 'get', arguments)])}"
    )
    edges = [0, *sorted(cuts), None]
    assert read([text[edges[n] : edges[n + 1]] for n in range(len(edges) - 1)]) == [
        ("reasoning", "a < b"),
        ("answer", "Use <tool> {x}."),
        ("call", "get"),
        ("arguments", arguments),
    ]


@pytest.mark.parametrize("text", [" Plain <th", "<thi", "Ends in <tool_call>[", "A <think> tag \n"])
def test_nothing_of_an_answer_is_lost(text):
    assert read(text) == [("answer", text)]
