"""CTranslate2 as a careful user would call it, on its own defaults. Answers one JSON task a line."""

import json
import sys
import time

import ctranslate2
from tokenizers import Tokenizer

generator = ctranslate2.Generator(sys.argv[1], compute_type="int8")
tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json").compile()


def generate(prompt, tokens, **options):
    """The time at which each token came."""
    started, times = time.perf_counter(), []
    generator.generate_batch(
        [tokenizer.tokenize(prompt)],
        max_length=tokens,
        min_length=tokens,
        include_prompt_in_result=False,
        callback=lambda _: times.append(time.perf_counter() - started),
        **options,
    )
    return times


def score(text, window):
    started, pieces = time.perf_counter(), tokenizer.tokenize(text)
    for start in range(0, len(pieces), window):
        generator.score_batch([pieces[start : start + window]])
    return time.perf_counter() - started


for line in sys.stdin:
    task, arguments = json.loads(line)
    print(json.dumps(globals()[task](**arguments)), flush=True)
