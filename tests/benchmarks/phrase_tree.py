"""Unlabelled F1 of the phrase tree against treebank trees, beside right-branching.

    python tests/benchmarks/phrase_tree.py [--model ID] [--compute-type TYPE] [--window N] [TREES.ptb ...]

F1 is the mean over sentences of 5 to 20 words. Punctuation is removed from both trees, and single words and
the whole sentence are not counted. Of more sentences than `--sample`, a fixed random sample is used.
"""

import argparse
import random
import re
import time
from pathlib import Path
from statistics import mean, stdev

from wordlathe_engine import Engine, finish
from wordlathe_engine.inspection.grouping import GROUPING_WINDOW, group_words
from wordlathe_engine.inspection.tree import spans
from wordlathe_engine.inspection.words import is_punctuation

BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
JOINS_LEFT = re.compile(r"[.,;:!?)\]%”’]+|['’](s|d|m|re|ve|ll)|n['’]t")


def read_trees(path):
    """Each tree as its words and its spans over them."""
    words, found, opened = [], set(), []
    for leaf, bracket in re.findall(r"\([^\s()]+ ([^\s()]+)\)|([()])", path.read_text(encoding="utf-8")):
        if leaf:
            words.append(BRACKETS.get(leaf, leaf))
        elif bracket == "(":
            opened.append(len(words))
        else:
            found.add((opened.pop(), len(words)))
            if not opened:
                yield words, found
                words, found = [], set()


def as_typed(words):
    """The sentence with its punctuation where a person would put it."""
    text, is_quoting, joins = "", False, True
    for word in words:
        closes = word == '"' and is_quoting
        is_quoting ^= word == '"'
        text += word if joins or closes or JOINS_LEFT.fullmatch(word) or word == "-" else f" {word}"
        joins = word in "([“‘-$" or (word == '"' and is_quoting)
    return text


def by_letters(words, found):
    """Spans counted in letters and digits, so that punctuation and the cutting into words do not matter."""
    before = [0]
    for word in words:
        before.append(before[-1] + sum(map(str.isalnum, word)))
    return {(before[start], before[end]) for start, end in found}, sorted(set(before))


def f1(gold, predicted):
    (wanted, bounds), (given, _) = by_letters(*gold), by_letters(*predicted)
    wanted, given = (
        {(a, b) for a, b in each if any(a < cut < b for cut in bounds)} - {(0, bounds[-1])}
        for each in (wanted, given)
    )
    return 200 * len(wanted & given) / (len(wanted) + len(given)) if wanted or given else 100


def right_branching(words):
    return words, {(start, len(words)) for start in range(len(words))}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "files", nargs="*", type=Path, default=[Path(__file__).parents[1] / "data/gum-trees.ptb"]
    )
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--compute-type", default="int8")
    parser.add_argument("--window", type=int, default=GROUPING_WINDOW)
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    trees = [tree for path in sorted(args.files) for tree in read_trees(path)]
    trees = [tree for tree in trees if 5 <= sum(not is_punctuation(word) for word in tree[0]) <= 20]
    trees = random.Random(0).sample(trees, min(args.sample, len(trees)))
    with Engine() as engine:
        finish(engine.load(args.model, {"compute_type": args.compute_type, "intra_threads": args.threads}))
        started = time.perf_counter()
        made = finish(
            group_words(*engine.ready(), [as_typed(words) for words, _ in trees], window=args.window)
        )
        seconds = time.perf_counter() - started
    ours = [f1(gold, (tree.words, set(spans(tree.shape)))) for gold, tree in zip(trees, made, strict=True)]
    plain = [f1(gold, right_branching(gold[0])) for gold in trees]
    gains = [one - other for one, other in zip(ours, plain, strict=True)]
    print(
        f"{args.model} {args.compute_type}, window {args.window}, {len(trees)} sentences: "
        f"F1 {mean(ours):.1f}, "
        f"right-branching {mean(plain):.1f}, gain {mean(gains):.1f} ± {stdev(gains) / len(gains) ** 0.5:.1f} "
        f"(standard error), {seconds / len(trees):.2f} s a sentence"
    )


if __name__ == "__main__":
    main()
