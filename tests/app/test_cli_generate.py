"""`generate` with attachments, presets and many lines."""

import io
import json

import pytest

from pdf_files import write_handbook
from real_models import DATA, SMOL
from wordlathe_app.cli import generate_entry, main
from wordlathe_engine.engine import Engine
from wordlathe_engine.history.conversation import Conversation
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Preset, Presets

SMALL = ["-m", SMOL, "--compute-type", "int8", "--sampling-topk", "1", "--max-length", "3"]


@pytest.fixture
def generate(stocked_home, capsys, monkeypatch):
    def run(*arguments, stdin="", status=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        assert main(["generate", *map(str, arguments)]) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


def test_attached_files_are_sent_named_and_kept(generate, tmp_path):
    handbook, note = write_handbook(tmp_path / "handbook.pdf"), DATA / "cases" / "ansi.txt"
    assert "needs --chat" in generate(*SMALL, "--attach", note, "Why?", status=2).err
    printed = generate(
        *SMALL, "--chat", "--json", "--attach", handbook, "--attach", note, "Who is the keeper?"
    )
    run = json.loads(printed.out)
    assert "File: handbook.pdf, page 42\nThe lighthouse keeper is called Marta." in run["prompt"]
    assert note.read_text("cp1252") in run["prompt"]
    assert "handbook.pdf, page 42" in printed.err and "Windows-1252, which is a guess" in printed.err
    with History() as history:
        chat = Conversation(history.read(run["id"]).parts)
    assert [file.details["name"] for file in chat.files.values()] == ["handbook.pdf", "ansi.txt"]


def test_a_preset_brings_its_model_system_prompt_and_template(generate):
    Presets().save(Preset("Judge", {}, system="Be brief.", template="Rate: {text}", chat=True, model=SMOL))
    prompt = json.loads(generate(*SMALL[2:], "--preset", "Judge", "--json", "Soup").out)["prompt"]
    assert prompt.startswith(
        "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nRate: Soup<|im_end|>"
    )


def test_the_size_limit_is_each_lines_own(generate, monkeypatch):
    monkeypatch.setattr("wordlathe_engine.text.limits.MAX_CHARACTERS", 20)
    lines = "One, two,\nRed, green,\nMonday, Tuesday,"
    assert "the limit is 20" in generate(*SMALL, "-", stdin=lines, status=2).err
    assert len(json.loads(generate(*SMALL, "--each-line", "--json", "-", stdin=lines).out)) == 3


def test_lines_that_were_finished_are_not_run_again(generate, monkeypatch):
    command = [*SMALL, "--each-line", "--max-batch-size", "1", "--json", "One, two,\nRed, green,\nMonday,"]
    finish, batch, asked = generate_entry.GenerateEntry.finish, Engine.generate_batch, []

    def interrupted(*arguments):
        finish(*arguments)
        raise KeyboardInterrupt

    def counted(engine, prompts, *arguments, **named):
        asked.append(len(prompts))
        return batch(engine, prompts, *arguments, **named)

    monkeypatch.setattr(Engine, "generate_batch", counted)
    with monkeypatch.context() as patched:
        patched.setattr(generate_entry.GenerateEntry, "finish", interrupted)
        generate(*command, status=130)
    printed = generate(*command)
    runs = json.loads(printed.out)
    assert asked == [3, 2] and "1 of 3 lines" in printed.err
    assert [run["prompt"] for run in runs] == command[-1].split("\n")
    with History() as history:
        (listing,) = history.find()
        assert len(history.read(listing.id).parts) == 6
