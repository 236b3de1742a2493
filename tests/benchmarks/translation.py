"""Document translation against plain CTranslate2, on t5-small from English into German.

    python tests/benchmarks/translation.py [--sizes 200 2000] [--beam-size 1]

The prose is the opening of Northanger Abbey and the documentation that ships with Python (PSF licence). The
plain runs use the stock int8 model with the library's default threads, and time only the library's calls.
Wordlathe's time runs from the file's bytes to the translated file's, with a model that is loaded already.
"""

import argparse
import time

import ctranslate2
import inputs
import sentencepiece
from sacrebleu import corpus_chrf

from real_models import INT8, LIBRARY, T5
from wordlathe_engine import Engine, finish
from wordlathe_engine.documents.formats import parse
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import Cancel
from wordlathe_engine.translation.conventions import choose_direction, read_convention
from wordlathe_engine.translation.manuscript import Manuscript
from wordlathe_engine.translation.translate import translate
from wordlathe_engine.translation.worksheet import Worksheet

LOOP_SAMPLE = 50
QUALITY_SAMPLE = 200


class Plain:
    def __init__(self, folder, compute_type, beams):
        self.translator = ctranslate2.Translator(str(folder), compute_type=compute_type)
        self.pieces = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spiece.model"))
        self.beams = beams
        self.run(["Warm up."])

    def run(self, sentences):
        rows = [
            [*self.pieces.encode(f"translate English to German: {s}", out_type=str), "</s>"]
            for s in sentences
        ]
        started = time.perf_counter()
        results = self.translator.translate_batch(rows, max_batch_size=32, beam_size=self.beams)
        return time.perf_counter() - started, [self.pieces.decode(each.hypotheses[0]) for each in results]


def ours(engine, sentences, beams):
    started, first = time.perf_counter(), None
    loaded, pool = engine.ready()
    direction = choose_direction(loaded, read_convention(loaded), "en", "de")
    source = parse("prose", "text", "\n\n".join(sentences).encode())
    sheet = Worksheet(Manuscript.cut(source, "text", "en"), "de")
    for batch in translate(
        loaded,
        pool,
        [each.text for each in sheet.sentences],
        "text",
        direction,
        {"beam_size": beams},
        Cancel(),
    ):
        first = first or time.perf_counter() - started
        sheet.add_translations(batch.translations, "de")
    texts = source.render(sheet.rewrites(), "de").decode().split("\n\n")
    return time.perf_counter() - started, first, texts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--beam-size", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="the one with the median ratio is reported")
    args = parser.parse_args()
    library, everything = Library(LIBRARY), inputs.sentences(2000)
    folder = finish(library.prepare(T5, "source")).folder
    stock = Plain(folder, "int8", args.beam_size)  # Quantized as it loads, as the stock converter would.
    sample = everything[:LOOP_SAMPLE]
    loop_s_per_character = sum(stock.run([each])[0] for each in sample) / sum(map(len, sample))
    reference = Plain(folder, "float32", args.beam_size).run(everything[:QUALITY_SAMPLE])[1]
    with Engine(library) as engine:
        finish(engine.load(T5, INT8))
        ours(engine, ["Warm up."], args.beam_size)
        for size in args.sizes:
            sentences = everything[:size]
            loop_s = loop_s_per_character * sum(map(len, sentences))
            rounds = [
                (stock.run(sentences), ours(engine, sentences, args.beam_size)) for _ in range(args.rounds)
            ]
            rounds.sort(key=lambda each: each[0][0] / each[1][0])
            (batch_s, stock_texts), (our_s, first_s, our_texts) = rounds[len(rounds) // 2]
            stock_chrf, our_chrf = (
                corpus_chrf(texts[:QUALITY_SAMPLE], [reference[:size]]).score
                for texts in (stock_texts, our_texts)
            )
            print(
                f"{size} sentences: {our_s:.1f} s, the first after {first_s:.2f} s (target 1)\n"
                f"  loop, scaled from {LOOP_SAMPLE}: {loop_s:.1f} s, {loop_s / our_s:.1f}x (target 15)\n"
                f"  batches of 32: {batch_s:.1f} s, {batch_s / our_s:.2f}x (target 1.5)\n"
                f"  chrF against float32, on {QUALITY_SAMPLE}: {our_chrf:.1f}; stock int8 {stock_chrf:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
