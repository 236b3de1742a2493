"""Float32 greedy search and scoring give what transformers gives."""

import pytest

from real_models import FLOAT32, GREEDY, REFERENCE
from wordlathe_engine import Finished, Message, Request, Text, finish
from wordlathe_engine.inspection.scoring import score_text


@pytest.mark.parametrize("model", dict.fromkeys(row["model"] for row in REFERENCE["generate"]))
def test_ids_text_and_scores_equal_the_reference(engine, model):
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
    for row in (row for row in REFERENCE["score"] if row["model"] == model):
        score = finish(score_text(*engine.ready(), row["text"])).to_json()
        assert score["ids"] == row["ids"]
        assert score["log_probs"][1:] == pytest.approx(row["log_probs_from_second_token"], abs=0.001)
