"""Tool calls, formats and samplers, on a model too small to get any of them right by itself."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal

import openai
import pydantic
import pytest

from real_models import SMOL
from running_server import wait_until

ASKED = [{"role": "user", "content": "How warm is Oslo?"}]


class Weather(pydantic.BaseModel):
    city: Literal["Oslo", "Rome"]
    in_celsius: bool


def tool(name, strict=False, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": schema, "strict": strict}}


TOOLS = [openai.pydantic_function_tool(Weather, name="weather"), tool("time")]
WEATHER = {"type": "function", "function": {"name": "weather"}}


def chat(server, messages=ASKED, how="create", **fields):
    fields = {"model": SMOL, "temperature": 0, "max_tokens": 60} | fields
    return getattr(server.client.chat.completions, how)(messages=messages, **fields)


def test_a_tool_is_called_and_its_result_read(server):
    (choice,) = chat(server, tools=TOOLS, tool_choice=WEATHER).choices
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, choice.message.content, call.function.name) == (
        "tool_calls",
        None,
        "weather",
    )
    assert Weather.model_validate_json(call.function.arguments).city == "Oslo"

    with chat(server, how="stream", tools=TOOLS[:1], tool_choice=WEATHER) as stream:
        deltas = [event for event in stream if event.type == "tool_calls.function.arguments.delta"]
        (streamed,) = stream.get_final_completion().choices[0].message.tool_calls
    assert (
        len(deltas) > 2 and isinstance(streamed.function.parsed_arguments, Weather) and streamed.id != call.id
    )

    server.exchanges.clear()
    result = {"role": "tool", "tool_call_id": call.id, "content": "-3 degrees"}
    answer = chat(server, [*ASKED, choice.message, result], tools=TOOLS, tool_choice="none", max_tokens=4)
    run = wait_until(lambda: [each.run for each in server.exchanges if each.run and len(each.prompt) == 3])[0]
    assert '"city": "Oslo"' in run.prompt and "-3 degrees" in run.prompt
    assert answer.choices[0].message.content and answer.choices[0].message.tool_calls is None


def test_arguments_parse_at_any_temperature_or_the_call_is_left_out(server):
    fields = {"tools": TOOLS, "tool_choice": "required", "parallel_tool_calls": False}
    for choice in chat(server, n=4, temperature=2, seed=1, **fields).choices:
        (call,) = choice.message.tool_calls
        assert (
            set(json.loads(call.function.arguments))
            == {"weather": set(Weather.model_fields), "time": set()}[call.function.name]
        )
    (cut,) = chat(server, tools=TOOLS, tool_choice=WEATHER, max_tokens=17).choices
    assert (cut.finish_reason, cut.message.tool_calls) == ("length", None)


@pytest.mark.parametrize("stream", [False, True])
def test_a_schema_that_cannot_be_enforced_is_refused_if_strict(server, stream):
    odd = {"tags": {"type": "array", "uniqueItems": True}}
    with pytest.raises(openai.BadRequestError, match="uniqueItems"):
        chat(server, tools=[tool("tag", strict=True, **odd)], stream=stream)
    with pytest.raises(openai.BadRequestError, match="uniqueItems"):
        chat(
            server,
            response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": odd["tags"]}},
            stream=stream,
        )
    assert list(chat(server, tools=[tool("tag", **odd)], stream=stream, max_tokens=1))


def test_structured_output(server):
    assert isinstance(chat(server, how="parse", response_format=Weather).choices[0].message.parsed, Weather)
    beside_tools = chat(server, how="parse", response_format=Weather, tools=TOOLS[:1]).choices[0].message
    assert beside_tools.parsed or beside_tools.tool_calls
    assert (
        chat(server, response_format={"type": "json_object"}, max_tokens=3).choices[0].message.content[0]
        == "{"
    )
    assert chat(server, extra_body={"choices": ["warm", "cold"]}).choices[0].message.content in (
        "warm",
        "cold",
    )


def test_a_schema_is_never_read_from_a_file(server, tmp_path):
    (path := tmp_path / "schema.json").write_text('{"const": "from the file"}')
    for schema in (f"@{path}", {"$ref": path.as_uri()}):
        with pytest.raises(openai.BadRequestError) as refusal:
            chat(server, extra_body={"json_schema": schema})
        assert "from the file" not in refusal.value.message


def test_penalties_and_biases(server, smol):
    (token,) = smol.loaded.text.target.encode(" cat")
    fields = {"logit_bias": {token: 100}, "max_tokens": 3}
    assert chat(server, **fields).choices[0].message.content == " cat cat cat"
    server.exchanges.clear()
    chat(
        server,
        presence_penalty=1.5,
        frequency_penalty=-1,
        temperature=1,
        max_tokens=1,
        extra_body={"min_p": 0.1},
    )
    run = wait_until(lambda: [each.run for each in server.exchanges if each.new_tokens == 1])[0]
    assert [run.options[name] for name in ("presence_penalty", "frequency_penalty", "sampling_minp")] == [
        1.5,
        -1,
        0.1,
    ]


def test_reasoning_comes_apart_from_the_answer(server, smol, monkeypatch):
    opens = smol.loaded.text.chat_template + "{% if add_generation_prompt %}<think>{% endif %}"
    monkeypatch.setattr(
        smol, "loaded", replace(smol.loaded, text=replace(smol.loaded.text, chat_template=opens))
    )
    thinking = chat(server, max_tokens=4).choices[0].message
    assert thinking.reasoning_content and thinking.content == ""
    direct = chat(server, max_tokens=4, reasoning_effort="none").choices[0].message
    assert direct.content and "reasoning_content" not in direct.model_extra


def test_clients_at_once_each_get_their_own_reply(server):
    def count_on(start):
        fields = {
            "model": SMOL,
            "prompt": f"{start}, {start + 1}, {start + 2},",
            "temperature": 0,
            "max_tokens": 2,
        }
        return server.http.post("completions", json=fields).json()["choices"][0]["text"]

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(count_on, range(1, 6))) == [f" {number}" for number in range(4, 9)]
