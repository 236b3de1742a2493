"""100,000 phrases against 1 MB of text, beside a search for each phrase in turn. Times are CPU time.

python tests/benchmarks/phrases.py [MODEL ...]
"""

import random
import sys
import time
from pathlib import Path

from wordlathe_engine import finish
from wordlathe_engine.inspection.opening import open_lexicon
from wordlathe_engine.models.library import Library
from wordlathe_engine.text.phrases import PhraseMatcher

WORDS = (Path(__file__).parents[1] / "data/prose/northanger-abbey.txt").read_text(encoding="utf-8").split()
PHRASES, TEXT_BYTES, SEARCHED = 100_000, 1_000_000, 500


def best_of_three(action):
    times = []
    for _ in range(3):
        started = time.process_time()
        result = action()
        times.append(time.process_time() - started)
    return min(times), result


def make_inputs():
    """Runs of real words in a random order. Half of the phrases are in the text."""
    chance, words = random.Random(0), []
    while len(words) < TEXT_BYTES // 4:
        start = chance.randrange(len(WORDS))
        words += WORDS[start : start + chance.randint(1, 4)]
    text = " ".join(words).encode()[:TEXT_BYTES].decode(errors="ignore")
    words, phrases = text.split(), {}
    while len(phrases) < PHRASES:
        start, length = chance.randrange(len(words) - 4), chance.randint(2, 4)
        phrases[
            " ".join(words[start : start + length] if len(phrases) % 2 else chance.choices(words, k=length))
        ] = None
    return text, list(phrases)


def measure(model, text, phrases):
    lexicon = finish(open_lexicon(model, Library()))
    building, matcher = best_of_three(lambda: PhraseMatcher(lexicon.tokenizer, phrases))
    matching, matches = best_of_three(lambda: matcher.find(lexicon.tokenizer.encode(text)))
    mapping, tokens = best_of_three(lambda: lexicon.tokenize(text))
    searching = (
        best_of_three(lambda: [text.count(phrase) for phrase in phrases[:SEARCHED]])[0] * PHRASES / SEARCHED
    )
    print(
        f"{model}: build {building:.2f} s, tokenize and match {matching:.2f} s ({len(matches):,} matches); "
        f"a search for each phrase {searching:.0f} s (from the first {SEARCHED}); "
        f"{len(tokens.ids):,} tokens mapped onto the text in {mapping:.2f} s"
    )


if __name__ == "__main__":
    inputs = make_inputs()
    for name in sys.argv[1:] or ["HuggingFaceTB/SmolLM2-135M-Instruct", "google-t5/t5-small"]:
        measure(name, *inputs)
