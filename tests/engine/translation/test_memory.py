"""The translation memory, TMX, and work that was saved in an earlier format."""

import json

import pytest

from wordlathe_app.cli import main
from wordlathe_engine import paths
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.records import DamagedRecord
from wordlathe_engine.translation import saved
from wordlathe_engine.translation.memory import FILE_NAME, Memory, MemoryEntry
from wordlathe_engine.translation.tmx import import_tmx, to_tmx

OTHER_TOOL = """<?xml version="1.0" encoding="UTF-16"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="EN-US"/><body>
<tu changedate="20200101T120000Z">
  <tuv xml:lang="fr-FR"><seg>Oui</seg></tuv>
  <tuv xml:lang="DE-DE"><seg>Ein <bpt i="1">&lt;b&gt;</bpt>großes<ept i="1">&lt;/b&gt;</ept> Haus</seg></tuv>
  <tuv xml:lang="EN-US"><seg>A <bpt i="1">&lt;b&gt;</bpt>big<ept i="1">&lt;/b&gt;</ept> house</seg></tuv>
</tu>
<tu><tuv lang="en"><seg>Yes.</seg></tuv><tuv lang="de"><seg>Jawohl.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone</seg></tuv></tu>
</body></tmx>"""


def test_pairs_and_contexts_are_kept_apart():
    memory = Memory("en", "de")
    memory.add(
        [
            MemoryEntry("Open", "Auf", "button"),
            MemoryEntry("Open", "Offen", "state"),
            MemoryEntry("Open", "Öffnen", "button"),
        ]
    )
    assert memory.recall([("Open", "button"), ("Open", "")]) == {("Open", "button"): "Öffnen"}
    assert Memory("en", "fr").find() == Memory("nl", "de").find() == []
    assert [entry.target for entry in Memory("", "de").find("öff")] == ["Öffnen"]


def test_similar_sentences_are_offered():
    memory = Memory("en", "de")
    memory.add(
        [
            MemoryEntry("The printer has no paper left.", "A"),
            MemoryEntry("The printer is something else entirely.", "B"),
        ]
    )
    assert [entry.target for _, entry in memory.similar("The printer has no toner left.")] == ["A"]


def test_what_is_deleted_is_gone_from_the_disk():
    memory = Memory("en", "de")
    memory.add([MemoryEntry(f"secret {n}", "geheim") for n in range(500)])
    assert memory.delete(memory.find("secret")) == 500
    assert not any(b"secret" in path.read_bytes() for path in paths.home().glob("translation-memory*"))


def test_a_damaged_memory_is_named_and_left_alone():
    (path := paths.ensure_home() / FILE_NAME).write_bytes(b"not a database" * 99)
    with pytest.raises(WordlatheError, match="move the file aside"):
        Memory("en", "de").add([MemoryEntry("a", "b")])
    assert path.read_bytes() == b"not a database" * 99


def test_another_tool_s_tmx_never_replaces_newer_work(tmp_path):
    (path := tmp_path / "a.tmx").write_bytes(OTHER_TOOL.encode("utf-16"))
    memory = Memory("en", "de")
    memory.add([MemoryEntry("Yes.", "Ja.")])
    assert import_tmx(path, memory) == (1, 1, 1)
    assert [entry[:2] for entry in memory.find()] == [
        ("A <b>big</b> house", "Ein <b>großes</b> Haus"),
        ("Yes.", "Ja."),
    ]
    with pytest.raises(UsageError, match=r"no translations from English into Polish. It has DE-DE"):
        import_tmx(path, Memory("en", "pl"))


def test_tmx_goes_out_and_in_again(tmp_path, capsys):
    entries = [MemoryEntry('a < b & "c"\nd', "猫 ]]>", "menu [1]", 1e9)]
    (path := tmp_path / "a.tmx").write_text(to_tmx(entries, "en", "ja"), encoding="utf-8")
    pair = ["--from", "English", "--to", "ja"]
    assert (
        main(["memory", "import", str(path), *pair]) == main(["memory", "find", "猫", "--json", *pair]) == 0
    )
    assert [MemoryEntry(**each) for each in json.loads(capsys.readouterr().out)] == entries
    assert main(["memory", "export", *pair]) == 0 and capsys.readouterr().out == path.read_text(
        encoding="utf-8"
    )
    assert main(["memory", "delete", entries[0].source, *pair]) == 0 and not Memory("en", "ja").count()


def format_1(format, text, edits, machine=(), target="de"):
    state = {"format": 1, "file": "a", "file_format": format, "from": "en", "to": target}
    parts = [
        Part("source", text, id="source"),
        Part("translation", "", details={"target": target, "machine": dict(machine)}),
        Part("corrections", "", details={"edits": [[target, old, nth, new, old] for old, nth, new in edits]}),
    ]
    sheet = saved.restore(Contents(Document("translate", state=state), parts))
    return [sheet.text(row) for row in range(len(sheet.sentences))]


def test_format_1_keeps_its_work_where_sentences_are_now_cut_otherwise():
    machine = {"ten boxes.": {"text": "zehn Kisten."}}
    edits = [("We need approx.", 0, "Wir brauchen etwa")]
    assert format_1("text", "We need approx. ten boxes.", edits, machine) == [
        "Wir brauchen etwa zehn Kisten."
    ]
    cues = "00:00:01,000 --> 00:00:02,000\nFor the\n\n00:20:00,000 --> 00:20:02,000\nwhere is it?"
    assert format_1("srt", cues, [("For the where is it?", 0, "Meins")]) == ["Meins", None]


def test_format_1_keeps_each_correction_with_its_own_message():
    catalogue = (
        '#, fuzzy\nmsgctxt "a"\nmsgid "Open"\nmsgstr "Alt"\n\nmsgctxt "b"\nmsgid "Open"\nmsgstr ""\n\n'
        'msgctxt "c"\nmsgid "Open"\nmsgstr ""\n\nmsgid "file"\nmsgid_plural "files"\nmsgstr[0] ""\n'
    )
    edits = [("Open", 0, "B"), ("Open", 1, "C"), ("files", 0, "F")]
    assert format_1("po", catalogue, edits, target="ro") == ["Alt", "B", "C", None, "F", "F"]


@pytest.mark.parametrize(
    "record", [{"text": None}, {"text": "a", "confidence": 7}, {"text": "a", "method": 1}]
)
def test_a_damaged_translation_is_refused(record):
    with pytest.raises(DamagedRecord):
        format_1("text", "Yes.", [], {"Yes.": record})
