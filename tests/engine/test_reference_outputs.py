"""Float32 greedy search gives the ids that transformers gives."""

import pytest

from real_models import FLOAT32, GREEDY, REFERENCE
from wordlathe_engine import Finished, Message, Request, Text, finish


@pytest.mark.parametrize("model", dict.fromkeys(row["model"] for row in REFERENCE["generate"]))
def test_ids_and_text_equal_the_reference(engine, model):
    finish(engine.load(model, FLOAT32))
    for row in (row for row in REFERENCE["generate"] if row["model"] == model):
        prompt = [Message("user", row["prompt"])] if row["chat"] else row["prompt"]
        events = list(engine.generate(Request(prompt, GREEDY | {"max_length": row["max_length"]})))
        assert isinstance(events[-1], Finished)
        run = events[-1].run
        assert (run.prompt_ids, run.outputs[0].ids, run.outputs[0].text) == (
            row["prompt_ids"],
            row["ids"],
            row["text"],
        )
        streamed = "".join(event.text for event in events if isinstance(event, Text))
        assert streamed == row["text"].rstrip("\ufffd") == run.outputs[0].new_text
