"""The engine and the command line against a plain CTranslate2 script and llama.cpp, on the same weights."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

from side_by_side import (
    Peer,
    loaded_engine,
    plain_peer,
    prose_of,
    rate,
    report,
    run_parts,
    stock_folder,
    timed,
)

from wordlathe_engine import Request, finish
from wordlathe_engine.comparison.axes import Axis
from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.running import run_sweep
from wordlathe_engine.comparison.sweep import Sweep
from wordlathe_engine.inspection.scoring import Scoring, score_text
from wordlathe_engine.progress import Cancel

SAMPLING = {"sampling_topk": 40, "sampling_temperature": 0.7, "sampling_topp": 0.95}
PLAIN_SCRIPT = f"""
import os, sys, ctranslate2, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json").compile()
generator = ctranslate2.Generator(sys.argv[1], compute_type="int8")
stream = tokenizer.decode_stream()
prompt = tokenizer.tokenize(sys.argv[2])
for step in generator.generate_tokens(prompt, max_length=32, min_length=32, **{SAMPLING}):
    print(stream.step(step.token_id) or "", end="", flush=True)
os._exit(0)  # After a callback, the interpreter sometimes aborts at exit.
"""


@contextmanager
def contenders(arguments):
    with ExitStack() as stack:
        engine = stack.enter_context(loaded_engine(arguments))
        others = {} if arguments.no_plain else {"plain": stack.enter_context(plain_peer(engine))}
        if arguments.gguf:
            others["llama.cpp"] = stack.enter_context(
                Peer(arguments.llama_python, "llama_peer.py", arguments.gguf)
            )
        engine.run(Request("Warm up", {"max_length": 2}))
        for peer in others.values():
            peer("generate", prompt="Warm up", tokens=2)
        yield engine, others


def stream(arguments):
    with contenders(arguments) as (engine, others):
        for length in (32, 1024):
            prompt, options = (
                prose_of(engine, length),
                {"max_length": 48, "min_length": 48, "drafting": False},
            )
            measures = {"Wordlathe": lambda _: engine.run(Request(prompt, options)).timings.tokens_per_s}
            for name, peer in others.items():
                measures[name] = lambda _, peer=peer: rate(
                    peer("generate", prompt=prompt, tokens=48, **SAMPLING)
                )
            report(f"one stream after {length:,} tokens", arguments.rounds, measures, "tokens/s")


def reading(arguments):
    with contenders(arguments) as (engine, others):
        for length in (102, 1024):

            def prompt(number):
                return prose_of(engine, length, skip=number)

            measures = {
                "Wordlathe": lambda n: engine.run(Request(prompt(n), {"max_length": 1})).timings.first_token_s
            }
            for name, peer in others.items():
                measures[name] = lambda n, peer=peer: peer("generate", prompt=prompt(n), tokens=1)[0]
            report(f"reading a {length:,}-token prompt", arguments.rounds, measures)


def scoring(arguments):
    with contenders(arguments) as (engine, others):
        for length in (410, 2048):
            text, how = prose_of(engine, length), Scoring(window=512, stride=512, explain=False)
            measures = {"Wordlathe": lambda _: timed(lambda: finish(score_text(*engine.ready(), text, how)))}
            for name, peer in others.items():
                measures[name] = lambda _, peer=peer: peer("score", text=text, window=512)
            report(f"scoring {length:,} tokens in 512-token windows", arguments.rounds, measures)


def temperatures(arguments):
    with contenders(arguments) as (engine, others):
        values, lengths = [0.2 * step for step in range(1, 9)], {"max_length": 64, "min_length": 64}

        def ours(number):
            cases, axes = [Case(prose_of(engine, 1024, number))], [Axis("sampling_temperature", values)]
            return timed(
                lambda: list(
                    run_sweep(engine, Sweep(engine.loaded.model.name, cases, axes, lengths), Cancel())
                )
            )

        def plain(number):
            options = SAMPLING | {"prompt": prose_of(engine, 1024, number), "tokens": 64}
            return sum(
                others["plain"]("generate", **options | {"sampling_temperature": each})[-1] for each in values
            )

        def llama(number):
            return others["llama.cpp"](
                "sweep", prompt=prose_of(engine, 1024, number), tokens=64, temperatures=values
            )

        measures = {"Wordlathe": ours} | {name: {"plain": plain, "llama.cpp": llama}[name] for name in others}
        report("8 temperatures of 64 tokens on a 1,024-token prompt", arguments.rounds, measures)


def command(arguments):
    with loaded_engine(arguments) as engine:
        folder, prompt = stock_folder(arguments.model), prose_of(engine, 16)
    lengths = ["--max-length=32", "--min-length=32"]
    commands = {
        "Wordlathe": [
            sys.executable,
            "-m",
            "wordlathe_app",
            "generate",
            "-m",
            arguments.model,
            *lengths,
            prompt,
        ],
        "plain": [sys.executable, "-c", PLAIN_SCRIPT, folder, prompt],
    }
    measures = {
        name: lambda _, words=words: timed(lambda: subprocess.run(words, capture_output=True, check=True))
        for name, words in commands.items()
    }
    report("the whole generate command, 32 tokens", arguments.rounds, measures)


if __name__ == "__main__":
    run_parts(__doc__, stream, reading, scoring, temperatures, command)
