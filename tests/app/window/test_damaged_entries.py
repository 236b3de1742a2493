"""Each value that 0.2.0 stored, spoilt in turn. WORDLATHE_STRESS=20 tries twenty times as many."""

import copy
import json
import os
import random
import shutil
from dataclasses import replace

import pytest

from real_models import DATA
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_engine import WordlatheError
from wordlathe_engine.history.markdown import to_markdown
from wordlathe_engine.history.records import Contents, new_id
from wordlathe_engine.history.store import History

SAMPLE = 80 * int(os.environ.get("WORDLATHE_STRESS", "1"))
MISSING = object()
JUNK = [MISSING, None, -1, 10**30, "x", [], [[]], {"a": 1}]


def places(value, path=()):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield (*path, key)
        yield from places(member, (*path, key))


def spoilt(contents, path, junk):
    holder = whole = copy.deepcopy(opaque(contents))
    for key in path[:-1]:
        holder = holder[key]
    holder.pop(path[-1]) if junk is MISSING else holder.__setitem__(path[-1], junk)
    parts = [replace(part, details=whole[part.id]) for part in contents.parts]
    return Contents(replace(contents.document, state=whole[""], id=new_id()), parts)


def opaque(contents):
    return {"": contents.document.state} | {part.id: part.details for part in contents.parts}


def test_no_damaged_entry_crashes_its_page_or_its_export(home, open_window, capfd, qtbot):
    shutil.copytree(DATA / "released" / "0.2.0", home, ignore=shutil.ignore_patterns("*.json"))
    app, faults = open_window(), {}
    with History() as history:
        entries = [history.read(entry.id, with_runs=False) for entry in history.find()]
        paths = [(entry, path) for entry in entries for path in places(opaque(entry)) if len(path) > 1]
        trials = [(*place, junk) for place in paths for junk in JUNK]
        for entry, path, junk in random.Random(0).sample(trials, min(SAMPLE, len(trials))):
            history.save(damaged := spoilt(entry, path, junk))
            with qtbot.captureExceptions() as raised:
                app.window.stack.open_document(damaged.document.id)
                app.settle()
                app.window.stack.page.grab()
            try:
                to_markdown(damaged)
            except WordlatheError as error:
                assert "cannot be read" in str(error)
            printed = capfd.readouterr().err.partition("Traceback")[2]
            if raised or printed:
                faults[entry.document.kind, path[1:]] = (junk, [each[1] for each in raised], printed[-600:])
    assert not faults, "\n".join(f"{place}: {fault}" for place, fault in faults.items())


@pytest.mark.parametrize("junk", [10**30, "\ud800", [[]], {"a": [], "en de": 1, "chat": 1}], ids=ascii)
def test_no_damaged_setting_stops_a_page(junk, home, open_window, capfd, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    home.mkdir()
    newer = ["text_size", "page_models", "open_groups", "models_folder", "translate_from", "translate_to"]
    for name in ("window.json", "preferences.json", "phrase-lists.json"):
        keys = [*json.loads((DATA / "released" / "0.2.0" / name).read_bytes()), *newer]
        (home / name).write_text(json.dumps(dict.fromkeys(keys, junk)))
    app = open_window()
    assert [app.go(entry.key).isEnabled() for entry in PAGES] == [True] * len(PAGES)
    assert "Traceback" not in capfd.readouterr().err
