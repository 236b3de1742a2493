"""The one text reader, table reader and writer."""

import os
import stat
from pathlib import Path

import pytest

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import (
    EncodingChoice,
    FileExists,
    NotText,
    decode_text,
    write_atomically,
    write_output,
)
from wordlathe_engine.tables import parse_json_table, parse_table
from wordlathe_engine.translation.glossary import Term
from wordlathe_engine.translation.glossary_files import parse_terms

CASES = Path(__file__).parents[1] / "data" / "cases"
posix = pytest.mark.skipif(os.name != "posix", reason="Needs modes and links.")


def read(data, encoding="", **how):
    guesses = []
    return decode_text(data, "f", EncodingChoice(encoding, guesses.append, **how)), [
        str(each) for each in guesses
    ]


def test_a_code_page_is_read_rightly_and_named():
    assert read((CASES / "ansi.txt").read_bytes()) == (
        "Keep it below 25°C. Add ½ cup of milk.\n",
        ["f was read as Windows-1252, which is a guess: “Keep it below 25°C. Add ½ cup of milk.”."],
    )
    assert "It’s a nice day, isn’t it?" in read((CASES / "ansi.srt").read_bytes())[0]
    for text, encoding in (("Děkuji, máte pravdu.", "cp1250"), ("Привет, как дела у тебя?", "cp1251")):
        assert read(text.encode(encoding))[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["\x1b[31merror\x1b[0m\n", "The key is +kGUAZQB4- ok", "café 猫", ""])
def test_unicode_and_ascii_need_no_guess(text, encoding):
    assert read(text.encode(encoding)) == (text, [])


def test_a_chosen_encoding():
    assert read("Größe".encode("mac-roman"), "mac-roman") == ("Größe", [])
    assert read("é".encode("utf-8-sig"), "utf-8") == ("é", [])
    assert read("Größe".encode(), "cp1252", overrides_unicode=False) == ("Größe", [])
    with pytest.raises(NotText, match="not utf-8 text"):
        read(b"caf\xe9", "utf-8")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix
def test_outputs_respect_links_modes_and_the_umask(tmp_path):
    real, link, twin = tmp_path / "real", tmp_path / "link", tmp_path / "twin"
    before = os.umask(0o027)
    try:
        write_output(real, "a", may_replace=False)
        write_atomically(tmp_path / "private", "a")
    finally:
        os.umask(before)
    assert (mode(real), mode(tmp_path / "private")) == (0o640, 0o600)
    real.chmod(0o664)
    link.symlink_to(real)
    write_output(link, "b", may_replace=True)
    assert (link.is_symlink(), real.read_text(), mode(real)) == (True, "b", 0o664)
    twin.hardlink_to(real)
    write_output(real, "c", may_replace=True)
    assert twin.read_text() == "c" and len(list(tmp_path.iterdir())) == 4


def test_a_file_that_appears_during_the_write_is_left_alone(tmp_path, monkeypatch):
    path = tmp_path / "out"
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text("theirs"))
    with pytest.raises(FileExists):
        write_output(path, "ours", may_replace=False)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["theirs"]


def records(text):
    table = parse_table(text, "t", lambda cells: "prompt" in cells or "prompts" in cells)
    return [cells for _, cells in table.records()]


@pytest.mark.parametrize(
    "text",
    [
        'prompt,answer\n"a, b",1\nc,2',
        'Prompt , Answer\n"a, b" , 1\n\n,\nc,2,\n',
        "sep=;\nprompt;answer\na, b;1\nc;2",
        "Prompts\nprompt\tanswer\na, b\t1\nprompt\tanswer\nc\t2",
        "Exported:;today\n;\nPROMPT;answer\na, b;1\nc;2",
        "```\n| prompt | answer |\n| --- | --- |\n| a, b | 1 |\n| c | 2 |\n```",
    ],
)
def test_tables_as_people_save_them(text):
    assert records(text) == [{"prompt": "a, b", "answer": "1"}, {"prompt": "c", "answer": "2"}]


def test_an_ambiguous_table_is_refused_by_line():
    for text, message in (("prompt\nok\na, b", "line 3: it has more cells"), ('prompt\n"open\n', "line 2")):
        with pytest.raises(UsageError, match=message):
            records(text)
    assert records('prompt\tanswer\n"Hi," he said\t1') == [{"prompt": '"Hi," he said', "answer": "1"}]


def test_json_records():
    table = parse_json_table('{"Prompt": "a", "n": 1}\n\n"b"\n{\n"n": null, "prompt": "c"}', "t", "prompt")
    assert list(table.records()) == [
        ("t, line 1", {"prompt": "a", "n": "1"}),
        ("t, line 3", {"prompt": "b", "n": ""}),
        ("t, line 4", {"prompt": "c", "n": ""}),
    ]
    with pytest.raises(UsageError, match="line 2 is not JSON"):
        parse_json_table('"a"\n{', "t")


@pytest.mark.parametrize("name", ["gl-id", "gl-multi", "gl-pos", "gl-gap"])
def test_a_glossary_s_columns_are_found_by_their_languages(name):
    notices = []
    terms = parse_terms(text := (CASES / f"{name}.csv").read_text("utf-8"), name, "de", "en", notices.append)
    assert terms[0] == Term("folder", ("Ordner",))
    assert ["line 3" in notice for notice in notices] == [True] * (name == "gl-gap")
    with pytest.raises(UsageError, match="no column for Polish"):
        parse_terms(text, name, "pl", "en")
