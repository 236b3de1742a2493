import subprocess
import sys

import pytest

from wordlathe_engine import Request, UsageError, WordlatheError
from wordlathe_engine.files import EncodingChoice
from wordlathe_engine.options.presets import Preset, Presets, as_toml, read_preset

MINE = Preset("Précis / 模型", {"sampling_temperature": 0.3, "stop": ["\n", 'a "b"']}, "Short answers")


def test_the_built_in_presets_really_differ(smol):
    presets = [Presets().find(name) for name in ("precise", "Balanced", "CREATIVE", "beam-search")]
    runs = [
        smol.run(Request("The old house", {**preset.options, "max_length": 12, "seed": 1}))
        for preset in presets
    ]
    assert len({run.outputs[0].text for run in runs}) == 4


def test_own_presets_are_saved_replaced_made_default_and_deleted():
    Presets().save(Preset(MINE.name.upper(), {"beam_size": 2}))
    Presets().save(MINE)
    Presets().set_default("some/model", MINE.name)
    assert [preset for preset in Presets().all()[0] if not preset.built_in] == [MINE]
    assert (Presets().default_for("some/model"), Presets().default_for("other")) == (MINE, None)
    Presets().delete(MINE.name)
    assert Presets().default_for("some/model") is None
    with pytest.raises(UsageError, match="built-in"):
        Presets().save(Preset("precise", {}))


def test_an_import_overwrites_nothing(tmp_path):
    (path := tmp_path / "mine.toml").write_text(as_toml(MINE), "utf-8")
    assert [Presets().add(read_preset(path)).name for _ in range(2)] == [MINE.name, f"{MINE.name} 2"]
    assert Presets().find(str(path)) == MINE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_notepad_saves_it(tmp_path, encoding):
    (path := tmp_path / "p.toml").write_bytes(
        '\r\nName = "Précis"\r\nSampling-TopK = "5"\r\n'.encode(encoding)
    )
    guesses = []
    assert Presets().find(str(path), EncodingChoice(on_guess=guesses.append)) == Preset(
        "Précis", {"sampling_topk": 5}
    )
    assert len(guesses) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sampling_topp = 3", "sampling_topp must be"),
        ("temprature = 1", "no option called 'temprature'"),
        ("device = 'cpu'", "device is a load option"),
        ("name = 'x'\nsampling_topp = 0,9", "sampling_topp = 0,9"),
        ("format = 2", "format is 2"),
        ("system = 3", r"Expected `str`, got `int` - at `\$.system`"),
        ("template = 'Sort this'", "no place for the user's text"),
    ],
)
def test_a_bad_file_names_the_key(tmp_path, text, message):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_preset(path)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_preset_carries_its_prompt_and_model(tmp_path, line_end):
    system = f'Sort tickets.{line_end}Say """one""" word \\'
    saved = Presets().save(Preset("Tickets", {}, system=system, template="Ticket: {text}", model="a/b"))
    assert saved.chat and Presets().find("tickets") == saved
    (path := tmp_path / "t.toml").write_text(as_toml(saved), "utf-8")
    assert Presets().add(read_preset(path)).system == system


def test_a_template_takes_the_text_or_an_object_of_values():
    one = Preset("One", {}, template='As {"a": 1}, \\d{3} and {{this}}: {Email} / {email}')
    assert one.fill("{email}") == 'As {"a": 1}, \\d{3} and {this}: {email} / {email}'
    two = Preset("Two", {}, template="{subject line}: {body}")
    assert two.fill('{"Subject_line": "Hi", "body": 4}') == "Hi: 4"
    with pytest.raises(UsageError, match=r'Write {"subject line": "…", "body": "…"}'):
        two.fill("Hi")


@pytest.mark.parametrize("text", ['{"models": 3}', '{"models": {"a": []}}', "[]", "", '{"format": 2}'])
def test_damaged_defaults_are_refused_by_name_and_left_alone(home, text):
    (home / "presets").mkdir(parents=True)
    (path := home / "presets" / "defaults.json").write_text(text)
    for use in (lambda: Presets().default_for("a"), lambda: Presets().set_default("a", "Precise")):
        with pytest.raises(WordlatheError, match=r"defaults\.json cannot be read"):
            use()
    assert path.read_text() == text


def test_defaults_with_no_models_work(home):
    (home / "presets").mkdir(parents=True)
    (home / "presets" / "defaults.json").write_text('{"models":null}')
    assert Presets().default_for("a") is None
    Presets().set_default("a", "Precise")
    assert Presets().default_for("a").name == "Precise"


def test_two_processes_keep_each_others_defaults():
    script = (
        "import sys; from wordlathe_engine.options.presets import Presets; print(flush=True); input()\n"
        "for n in range(40): Presets().set_default(f'{sys.argv[1]}{n}', 'Precise')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
    assert all(Presets().default_for(f"{name}{n}") for name in "ab" for n in range(40))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux allows such a name")
def test_a_file_with_a_latin_1_name_imports(tmp_path):
    (path := tmp_path / "caf\udce9.toml").write_text("beam_size = 2")
    assert Presets().add(read_preset(path)) == Preset("caf?", {"beam_size": 2})
