"""One side of cases.py: any release of Wordlathe from its checkout, or llama.cpp on every core."""

import json
import os
import sys
import time
from itertools import islice
from pathlib import Path

loaded = {}


def start(checkout):
    """Its runner process must import the same release, so the environment names it too."""
    roots = [str(Path(checkout, root)) for root in ("app", "engine", "resources")]
    sys.path[:0], os.environ["PYTHONPATH"] = roots, os.pathsep.join(roots)
    import wordlathe_engine

    assert Path(wordlathe_engine.__file__).is_relative_to(checkout)
    loaded["engine"] = engine = wordlathe_engine.Engine()
    wordlathe_engine.finish(engine.load(sys.argv[1]))
    sweep("Warm up", ["Warm up"], 2)


def sweep(system, texts, tokens):
    from wordlathe_engine.comparison.cases import Case
    from wordlathe_engine.comparison.running import CellEnded, run_sweep
    from wordlathe_engine.comparison.sweep import Sweep
    from wordlathe_engine.progress import Cancel

    engine, options = loaded["engine"], {"sampling_topk": 1, "min_length": tokens, "max_length": tokens}
    job = Sweep(engine.loaded.model.name, [*map(Case, texts)], options=options, chat=True, system=system)
    started = time.perf_counter()
    ended = [event for event in run_sweep(engine, job, Cancel()) if isinstance(event, CellEnded)]
    elapsed = time.perf_counter() - started
    assert [len(each.run.outputs[0].ids) for each in ended] == [tokens] * len(texts)
    return elapsed


def start_llama():
    from llama_cpp import Llama

    cores = os.cpu_count()
    loaded["llama"] = Llama(sys.argv[1], n_ctx=1024, n_threads=cores, n_threads_batch=cores, verbose=False)
    case_by_case(["Warm up"], 2)


def case_by_case(prompts, tokens):
    """`generate` keeps whatever a prompt shares with the one before it, and reads only the rest."""
    llama, started = loaded["llama"], time.perf_counter()
    for prompt in prompts:
        ids = llama.tokenize(prompt.encode(), add_bos=False, special=True)
        assert len([*islice(llama.generate(ids, temp=0), tokens)]) == tokens
    return time.perf_counter() - started


for line in sys.stdin:
    task, arguments = json.loads(line)
    print(json.dumps(globals()[task](**arguments)), flush=True)
