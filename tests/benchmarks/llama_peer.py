"""llama.cpp through llama-cpp-python, on every core. Answers the tasks of plain_peer.py."""

import json
import os
import sys
import time
from functools import cache

import numpy as np
from llama_cpp import Llama


@cache
def model(scoring):
    cores = os.cpu_count()
    context = 512 if scoring else 8192
    return Llama(
        sys.argv[1], n_ctx=context, n_threads=cores, n_threads_batch=cores, logits_all=scoring, verbose=False
    )


def generate(prompt, tokens, **_):
    llama, times = model(False), []
    llama.reset()
    started = time.perf_counter()
    for _ in llama.generate(llama.tokenize(prompt.encode(), add_bos=False), top_k=40, top_p=0.95, temp=0.7):
        times.append(time.perf_counter() - started)
        if len(times) == tokens:
            return times
    return times


def score(text, window):
    llama = model(True)
    started, ids = time.perf_counter(), llama.tokenize(text.encode(), add_bos=False)
    for start in range(0, len(ids), window):
        part = ids[start : start + window]
        llama.reset()
        llama.eval(part)
        logits = llama.scores[: len(part) - 1]
        peak = logits.max(axis=1)
        _ = (
            logits[np.arange(len(logits)), part[1:]]
            - peak
            - np.log(np.exp(logits - peak[:, None]).sum(axis=1))
        )
    return time.perf_counter() - started


for line in sys.stdin:
    task, arguments = json.loads(line)
    print(json.dumps(globals()[task](**arguments)), flush=True)
