import pytest

from real_models import DATA
from wordlathe_engine.history.conversation import Conversation, as_messages
from wordlathe_engine.history.records import Part
from wordlathe_engine.text.loops import LoopWatch


def chat(*edges):
    """Each is "parent>id". Questions begin with q."""
    pairs = (edge.split(">") for edge in edges)
    return Conversation(
        Part("user" if id[0] == "q" else "assistant", id, parent or None, id, id=id) for parent, id in pairs
    )


@pytest.mark.parametrize(
    ("deleted", "messages", "with_runs"),
    [
        ("q1", ["q2", "a2", "q3"], []),
        ("q2", ["q1", "a1", "q3"], ["q1", "a1"]),
        ("a1", ["q1\n\nq2", "a2", "q3"], ["q1"]),
        ("q3", ["q1", "a1", "q2", "a2"], ["q1", "a1", "q2", "a2"]),
    ],
)
def test_what_follows_a_deleted_message_moves_up(deleted, messages, with_runs):
    rest = chat(">q1", "q1>a1", "a1>q2", "q2>a2", "a2>q3").without(deleted)
    assert [message.content for message in as_messages("", rest.path())] == messages
    assert [id for id, part in rest.parts.items() if part.run] == with_runs


def test_what_follows_a_deleted_version_passes_to_another_and_can_be_read_back():
    whole = chat(">q1", "q1>a1", "a1>q2", "q1>b1")
    whole.select("q2")
    rest = whole.without("a1")
    assert [part.id for part in rest.path()] == ["q1", "b1", "q2"]
    assert Conversation(rest.parts.values(), "q2").path() == rest.path()


def first_loop(text):
    watch = LoopWatch()
    return next((at for at in range(0, len(text), 4) if watch.push(text[at : at + 4])), None)


@pytest.mark.parametrize("unit", ["!", "\n", "Wait, let me check that again. ", "{}. Eat well.\n"])
def test_a_loop_is_noticed_soon(unit):
    assert 1000 <= first_loop("Here it is:\n" + "".join(map(unit.format, range(3000)))) < 1300


def test_a_long_loop_is_noticed_in_its_fifth_round():
    unit = " ".join(f"word{n}" for n in range(200))
    assert first_loop(unit * 9) // len(unit) in (3, 4)


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{n}\n" for n in range(3000)),
        "".join(f"| {n} x 7 | {n * 7} |\n" for n in range(500)),
        "".join(f"Verse {n}.\nRow, row, row your boat, gently down the stream.\n" for n in range(50)),
        "hello " * 100,
        (DATA / "reference-outputs.json").read_text(encoding="utf-8"),
    ],
    ids=["counting", "table", "chorus", "asked for", "data"],
)
def test_regular_text_is_no_loop(text):
    assert first_loop(text) is None
