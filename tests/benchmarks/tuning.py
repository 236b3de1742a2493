"""Sweeps and reruns against a plain loop of `generate_batch` calls, with 64 new tokens."""

from side_by_side import loaded_engine, plain_peer, prose_of, report, run_parts, timed

from wordlathe_engine import Request
from wordlathe_engine.comparison.axes import Axis
from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.running import run_sweep
from wordlathe_engine.comparison.sweep import Sweep
from wordlathe_engine.progress import Cancel

LENGTHS = {"max_length": 64, "min_length": 64}


def compare(arguments, title, length, temperatures, samples):
    with loaded_engine(arguments) as engine, plain_peer(engine) as plain:

        def ours(number):
            cases, axes = (
                [Case(prose_of(engine, length, number))],
                [Axis("sampling_temperature", temperatures)],
            )
            return timed(
                lambda: list(
                    run_sweep(
                        engine,
                        Sweep(engine.loaded.model.name, cases, axes, LENGTHS, samples=samples),
                        Cancel(),
                    )
                )
            )

        def loop(number):
            options = {
                "prompt": prose_of(engine, length, number),
                "tokens": 64,
                "sampling_topk": 40,
                "sampling_topp": 0.95,
            }
            return sum(
                plain("generate", sampling_temperature=each, **options)[-1] for each in temperatures * samples
            )

        report(f"{title} on a {length:,}-token prompt", arguments.rounds, {"Wordlathe": ours, "plain": loop})


def samples(arguments):
    compare(arguments, "8 samples", 1024, [0.7], 8)


def short_samples(arguments):
    compare(arguments, "8 samples", 32, [0.7], 8)


def rerun(arguments):
    with loaded_engine(arguments) as engine, plain_peer(engine) as plain:
        prompt = prose_of(engine, 1024)
        written = engine.run(Request(prompt, LENGTHS)).outputs[0].ids
        for title, continued in (("an option change", []), ("a branch at token 32", written[:32])):
            text = prompt + engine.loaded.text.target.decode(continued)
            measures = {
                "Wordlathe": lambda n: (
                    engine.run(
                        Request(prompt, {"max_length": 1, "sampling_topk": 5 + n}, continued)
                    ).timings.first_token_s
                ),
                "plain": lambda _: plain("generate", prompt=text, tokens=1)[0],
            }
            report(f"first token after {title}, 1,024-token prompt", arguments.rounds, measures)


if __name__ == "__main__":
    run_parts(__doc__, samples, short_samples, rerun)
