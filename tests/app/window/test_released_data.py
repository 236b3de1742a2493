"""Data folders exactly as each release wrote them. Never edit one: add another when a format changes."""

import shutil

import pytest

from real_models import DATA, SMOL
from wordlathe_engine import Finished
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Presets


@pytest.fixture(autouse=True, params=sorted(path.name for path in (DATA / "released").iterdir()))
def released(request, home):
    shutil.copytree(DATA / "released" / request.param, home)


def test_every_page_reopens_its_work(open_window):
    app = open_window()
    chat = app.go("chat")
    question, reply = chat.conversation.path()
    assert question.text == "Name a colour." and len(chat.conversation.siblings(reply.id)) == 2
    assert (chat.setup.system.text(), chat.composer.field.text()) == ("Be brief.", "An unsent draft")

    write = app.go("write")
    assert write.editor.text() == "The capital of France is Paris. Paris is"
    assert [token.log_prob < 0 for token in write.sheet.current.take.tokens] == [True] * 4

    compare = app.go("compare")
    assert [record["beam_size"] for record in compare.table.records() if record["text"]] == [1, 2]

    inspect = app.go("inspect")
    assert inspect.editor.text().startswith("The ferry") and inspect.phrases.lists.text == "New York City"

    sheet = app.go("translate").sheet
    assert sheet.render().decode() == "Das Haus ist wunderbar. Wir fahren im Morgengrauen."
    assert app.workbench.preferences.get("glossaries", {}) == {"en de": "house = Villa"}
    assert app.workbench.options.generation == {"sampling_topk": 1}


def test_presets_and_runs_are_whole(smol):
    assert Presets().default_for(SMOL).options == {"sampling_temperature": 0.3, "stop": ["\n"]}
    with History() as history:
        runs = [run for entry in history.find() for run in history.read(entry.id).runs.values()]
    assert len(runs) == 5 and any(run.outputs[0].candidates for run in runs)
    for run in runs:
        (again,) = (event.run for event in smol.replay(run) if isinstance(event, Finished))
        assert run.is_reproduced_by(again)
