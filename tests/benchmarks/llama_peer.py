"""llama.cpp through llama-cpp-python, on every core. Answers the tasks of plain_peer.py, and a sweep."""

import json
import os
import sys
import time
from functools import cache

import llama_cpp
import numpy as np
from llama_cpp import Llama, _internals
from llama_cpp.llama_speculative import LlamaPromptLookupDecoding


@cache
def model(scoring=False, lookup=False):
    cores = os.cpu_count()
    return Llama(
        sys.argv[1],
        n_ctx=512 if scoring else 2048,
        n_threads=cores,
        n_threads_batch=cores,
        logits_all=scoring,
        draft_model=LlamaPromptLookupDecoding(num_pred_tokens=2) if lookup else None,  # Its advice for CPUs.
        verbose=False,
    )


def generate(prompt, tokens, greedy=False, lookup=False, **_):
    llama, times = model(lookup=lookup), []
    llama.reset()
    started, ids = time.perf_counter(), llama.tokenize(prompt.encode(), add_bos=False, special=True)
    for _ in llama.generate(ids, top_k=40, top_p=0.95, temp=0 if greedy else 0.7):
        times.append(time.perf_counter() - started)
        if len(times) == tokens:
            return times
    return times


def sweep(prompt, tokens, temperatures):
    """Its batched decoding: one prompt that all the sequences share in one cache."""
    llama, rows = model(), range(len(temperatures))
    settings = llama_cpp.llama_context_params.from_buffer_copy(llama.context_params)
    settings.n_seq_max, settings.kv_unified, settings.n_batch = len(rows), True, 2048
    context = _internals.LlamaContext(model=llama._model, params=settings, verbose=False)
    batch = _internals.LlamaBatch(n_tokens=2048, embd=0, n_seq_max=1, verbose=False)
    samplers = [_internals.LlamaSampler() for _ in rows]
    for sampler, temperature in zip(samplers, temperatures, strict=True):
        sampler.add_top_k(40), sampler.add_temp(temperature), sampler.add_top_p(0.95, 1), sampler.add_dist(1)
    started, ids = time.perf_counter(), llama.tokenize(prompt.encode(), add_bos=False)
    batch.set_batch(ids, 0, False)
    context.decode(batch)
    for row in rows[1:]:
        context.kv_cache_seq_cp(0, row, -1, -1)
    drawn = [sampler.sample(context) for sampler in samplers]
    for position in range(len(ids), len(ids) + tokens - 1):
        batch.set_batch(drawn, 0, True)
        for row in rows:
            batch.batch.pos[row], batch.batch.seq_id[row][0] = position, row
        context.decode(batch)
        drawn = [sampler.sample(context, row) for row, sampler in enumerate(samplers)]
    return time.perf_counter() - started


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
