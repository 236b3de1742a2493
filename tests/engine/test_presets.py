import pytest

from wordlathe_engine import Request, UsageError
from wordlathe_engine.options.presets import Preset, Presets, read_preset, write_preset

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
    write_preset(path := tmp_path / "mine.toml", MINE)
    assert [Presets().add_from_file(path).name for _ in range(2)] == [MINE.name, f"{MINE.name} 2"]
    assert Presets().find(str(path)) == MINE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_notepad_saves_it(tmp_path, encoding):
    (path := tmp_path / "p.toml").write_bytes(
        '\r\nName = "Précis"\r\nSampling-TopK = "5"\r\n'.encode(encoding)
    )
    assert read_preset(path) == Preset("Précis", {"sampling_topk": 5})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sampling_topp = 3", "sampling_topp must be"),
        ("temprature = 1", "no option called 'temprature'"),
        ("device = 'cpu'", "device is a load option"),
        ("name = 'x'\nsampling_topp = 0,9", "sampling_topp = 0,9"),
        ("format = 2", "format is 2"),
    ],
)
def test_a_bad_file_names_the_key(tmp_path, text, message):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_preset(path)
