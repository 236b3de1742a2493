"""A first request, to paste into another program."""

import json
import shlex
from collections.abc import Callable
from functools import partial

_MESSAGES = [{"role": "user", "content": "Hello!"}]
_quoted = partial(json.dumps, ensure_ascii=False)


def _python(url: str, key: str, model: str) -> str:
    return f"""from openai import OpenAI
client = OpenAI(
    base_url={_quoted(url)},
    api_key={_quoted(key)},
)
reply = client.chat.completions.create(
    model={_quoted(model)},
    messages={_quoted(_MESSAGES)},
)
print(reply.choices[0].message.content)
"""


def _javascript(url: str, key: str, model: str) -> str:
    return f"""import OpenAI from "openai";
const client = new OpenAI({{
  baseURL: {_quoted(url)},
  apiKey: {_quoted(key)},
}});
const reply = await client.chat.completions.create({{
  model: {_quoted(model)},
  messages: {_quoted(_MESSAGES)},
}});
console.log(reply.choices[0].message.content);
"""


def _curl(url: str, key: str, model: str) -> str:
    body = f'{{"model": {_quoted(model)},\n       "messages": {_quoted(_MESSAGES)}}}'
    return f"""curl {shlex.quote(url + "/chat/completions")} \\
  -H {shlex.quote(f"Authorization: Bearer {key}")} \\
  -H 'Content-Type: application/json' \\
  -d {shlex.quote(body)}
"""


SNIPPETS: dict[str, Callable[[str, str, str], str]] = {
    "Python": _python,
    "JavaScript": _javascript,
    "curl": _curl,
}
"""By language. Each takes the address, the key and the model."""
