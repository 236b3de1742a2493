"""Copy as Python and Copy as command, executed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from real_models import GREEDY
from wordlathe_engine import Finished, Message, Request
from wordlathe_engine.reproduction.command import as_command, quote_for_powershell
from wordlathe_engine.reproduction.script import as_python

AWKWARD = "-It's $(echo \"x\") `y` \\n 猫\n'''"
HOT = {"max_length": 6, "sampling_temperature": 1.5, "seed": 11}
GERMAN = "translate English to German: The library closes at six."


@pytest.mark.parametrize(
    ("name", "prompts", "options"),
    [
        ("smol_ct2", [AWKWARD], HOT | {"static_prompt": "Notes. ", "suppress_sequences": ["the"]}),
        ("smol_ct2", ["Red and", "Blue and"], HOT | {"num_hypotheses": 3, "stop": ["e", "a "]}),
        ("smol", [AWKWARD, "Red"], HOT | {"num_hypotheses": 2, "stop": ["e"], "sampling_minp": 0.01}),
        ("smol_ct2", ["One two"], {"max_length": 3, "beam_size": 2, "include_prompt_in_result": True}),
        ("t5", [GERMAN], {"beam_size": 3, "num_hypotheses": 2, "target_prefix": "Um"}),
    ],
)
def test_the_script_reproduces_the_ids(request, library, stocked_home, tmp_path, name, prompts, options):
    events = request.getfixturevalue(name).generate_batch(prompts, Request("", options))
    run = [event.run for event in events if isinstance(event, Finished)][-1]
    (script := tmp_path / "run.py").write_text(as_python(library, run), encoding="utf-8")
    assert ("wordlathe_engine" in script.read_text(encoding="utf-8")) == (run.backend == "step")
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True).stdout.splitlines()
    assert [json.loads(line) for line in printed[::2]] == [output.new_ids for output in run.outputs]


@pytest.mark.parametrize("prompt", [AWKWARD, [Message("user", "Name a colour.")]], ids=["text", "chat"])
def test_the_command_survives_a_shell_and_reproduces_the_ids(smol, library, stocked_home, prompt):
    run = smol.run(Request(prompt, HOT | {"stop": ["\n\n\\"], "cache_static_prompt": False}))
    command = as_command(library, run, "abc")
    assert "--sampling-topk" not in command
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(
        command.replace("generate", "generate --json", 1), shell=True, env=os.environ | path
    )
    assert json.loads(printed)["outputs"][0]["ids"] == run.outputs[0].ids


def test_what_text_cannot_express_becomes_a_replay(smol, library):
    spelled_out = smol.loaded.text.target.encode(" a") + smol.loaded.text.target.encode("nd")
    run = smol.run(Request("Red", GREEDY | {"max_length": 1}, continued=spelled_out))
    assert as_command(library, run, "abc") == "wordlathe history replay abc"


def test_powershell_quoting():
    assert quote_for_powershell("it's ’$x") == "'it''s ’’$x'"
