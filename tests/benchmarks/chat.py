"""Follow-up turns against a plain call that reads the whole history again, and memory over a long chat."""

import os
import time

from side_by_side import loaded_engine, plain_peer, prose_of, report, resident_mb, run_parts

from wordlathe_engine import Message, Request


def pause(engine):
    while engine.pool.main.is_busy():
        time.sleep(0.05)


def follow_up(arguments):
    with loaded_engine(arguments) as engine, plain_peer(engine) as plain:
        for number, title in enumerate(("after a pause", "with no pause")):
            prompts = []

            def ours(round):
                skip = 10 * number + round
                roles = ("user", "assistant") * 4
                history = [
                    Message(role, prose_of(engine, 248, skip + 250 * at)) for at, role in enumerate(roles)
                ]
                engine.prepare(Request(history))
                if title == "after a pause":
                    pause(engine)
                run = engine.run(
                    Request([*history, Message("user", "And who was her father?")], {"max_length": 1})
                )
                prompts.append(run.prompt)
                return run.timings.first_token_s

            measures = {
                "Wordlathe": ours,
                "plain": lambda _: plain("generate", prompt=prompts[-1], tokens=1)[0],
            }
            report(f"first token on 2,048 tokens of history, {title}", arguments.rounds, measures)


def long_chat(arguments):
    with loaded_engine(arguments) as engine:
        messages, memory = [], []
        for turn in range(200):
            messages.append(Message("user", prose_of(engine, 4, 7 * turn)))
            messages.append(
                Message("assistant", engine.run(Request(messages, {"max_length": 2})).outputs[0].text)
            )
            engine.prepare(Request(messages))
            pause(engine)
            memory.append(resident_mb(os.getpid()))
        peaks = ", ".join(f"{max(memory[start : start + 40]):,.0f}" for start in range(0, 200, 40))
        print(f"200 turns, peak MB between turns in each 40: {peaks}")


if __name__ == "__main__":
    run_parts(__doc__, follow_up, long_chat)
