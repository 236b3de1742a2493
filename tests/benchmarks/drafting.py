"""Greedy editing against llama.cpp, with and without its prompt lookup, and what drafting costs elsewhere."""

from contextlib import ExitStack
from statistics import geometric_mean

from editing_tasks import EDITS, OPEN_QUESTIONS
from side_by_side import Peer, loaded_engine, rate, report, run_parts

from wordlathe_engine import Message, Request

OPTIONS = {"sampling_topk": 1, "max_length": 128}


def editing(arguments):
    with loaded_engine(arguments) as engine, ExitStack() as stack:
        llama = arguments.gguf and stack.enter_context(
            Peer(arguments.llama_python, "llama_peer.py", arguments.gguf)
        )
        ratios = {False: [], True: []}
        for number, task in enumerate(EDITS, 1):
            run = engine.run(Request([Message("user", task)], OPTIONS))
            facts = [f"Wordlathe {run.timings.tokens_per_s:.1f} tokens/s"]
            for lookup in ratios if llama else ():
                theirs = rate(
                    llama(
                        "generate",
                        prompt=run.prompt,
                        tokens=len(run.outputs[0].ids),
                        greedy=True,
                        lookup=lookup,
                    )
                )
                ratios[lookup].append(run.timings.tokens_per_s / theirs)
                facts.append(f"llama.cpp{' with lookup' * lookup} {theirs:.1f}")
            print(f"task {number}, {len(run.outputs[0].ids)} tokens: {'; '.join(facts)}", flush=True)
        for lookup, found in ratios.items() if llama else ():
            print(f"geometric mean {geometric_mean(found):.2f}x llama.cpp{' with lookup' * lookup}")


def open_questions(arguments):
    with loaded_engine(arguments) as engine:

        def speed(number, drafting):
            question = [Message("user", OPEN_QUESTIONS[number % len(OPEN_QUESTIONS)])]
            options = {"max_length": 128, "seed": number, "drafting": drafting}
            return engine.run(Request(question, options)).timings.tokens_per_s

        measures = {"drafting": lambda n: speed(n, True), "without": lambda n: speed(n, False)}
        report("open questions", arguments.rounds, measures, "tokens/s")


if __name__ == "__main__":
    run_parts(__doc__, editing, open_questions)
