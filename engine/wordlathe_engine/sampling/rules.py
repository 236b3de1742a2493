"""The sampling rules, in the order that they act: bans and penalties, top-k, temperature, top-p, min-p."""

import hashlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wordlathe_engine.sampling.request import Decoding


class Narrowed(NamedTuple):
    """For each group of equally likely tokens, how many are left after each rule."""

    after_top_k: np.ndarray
    after_top_p: np.ndarray
    after_min_p: np.ndarray
    chances: np.ndarray
    """The probability that the token is drawn from that group."""


class Rules:
    """What changes a step's logits before a token is chosen."""

    def __init__(self, decoding: Decoding) -> None:
        self._decoding = decoding
        self._banned_after: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for *start, last in decoding.banned:
            self._banned_after[tuple(start)].append(last)
        self._ban_lengths = {len(start) for start in self._banned_after}
        self._biased = np.array([token for token, _ in decoding.biases], np.intp)
        self._biases = np.array([bias for _, bias in decoding.biases], np.float32)

    def apply(self, logits: np.ndarray, history: np.ndarray, may_end: bool) -> None:
        """In place. `history` is what the repetition options see."""
        decoding = self._decoding
        if decoding.repetition_penalty != 1 or decoding.presence_penalty or decoding.frequency_penalty:
            tokens, counts = np.unique(history, return_counts=True)
            logits[tokens] = penalised(logits[tokens], counts, decoding)
        logits[self._biased] += self._biases
        for length in self._ban_lengths:
            if length <= len(history):
                logits[self._banned_after.get(tuple(history[len(history) - length :].tolist()), [])] = -np.inf
        if 0 < (size := decoding.no_repeat_ngram_size) <= len(history):
            runs = sliding_window_view(history, size)
            logits[runs[(runs[:, :-1] == history[len(history) - size + 1 :]).all(axis=1), -1]] = -np.inf
        if not may_end:
            logits[list(decoding.end_ids)] = -np.inf


def penalised(logits: np.ndarray, counts: np.ndarray, decoding: Decoding) -> np.ndarray:
    """The logits of tokens that were each written `counts` times already."""
    return np.asarray(_scaled(logits, decoding.repetition_penalty) - _deduction(counts, decoding))


def unpenalised(logits: np.ndarray, counts: np.ndarray, decoding: Decoding) -> np.ndarray:
    return _scaled(logits + _deduction(counts, decoding), 1 / decoding.repetition_penalty)


def narrow(logits: np.ndarray, counts: np.ndarray, decoding: Decoding) -> Narrowed:
    """`logits` go from the likeliest down, and each stands for `counts` tokens."""
    top_k = 1 if decoding.is_greedy else decoding.sampling_topk
    after_k = _keep_first(counts, np.ones(len(counts)), top_k) if top_k else counts
    temperature = 1.0 if decoding.is_greedy else decoding.sampling_temperature
    weights = np.exp((logits.astype(np.float64) - logits[0]) / temperature)
    after_p = after_k
    if decoding.sampling_topp < 1:
        after_p = _keep_first(after_k, weights, decoding.sampling_topp * (weights * after_k).sum())
    after_min = np.where(weights >= decoding.sampling_minp, after_p, 0)
    return Narrowed(after_k, after_p, after_min, weights * after_min / (weights * after_min).sum())


def drawable(logits: np.ndarray, decoding: Decoding) -> tuple[np.ndarray, np.ndarray]:
    """Tokens from the likeliest down, and the probability of drawing each."""
    tokens = likeliest(logits, decoding.sampling_topk or len(logits))
    return tokens, narrow(logits[tokens], np.ones(len(tokens)), decoding).chances


def draw(logits: np.ndarray, decoding: Decoding, result: int, position: int) -> int:
    """It depends on the seed, the result's number and the position, and on no other draw."""
    if decoding.is_greedy:
        return int(logits.argmax())
    tokens, chances = drawable(logits, decoding)
    totals = chances.cumsum()
    fraction = (random_bits(decoding.seed, result, position) >> 11) / 2**53
    return int(tokens[np.searchsorted(totals, fraction * totals[-1], "right")])


def random_bits(seed: int, result: int, position: int) -> int:
    """64 of them. A hash, since a generator's stream may change between NumPy releases."""
    return int.from_bytes(hashlib.blake2b(f"{seed} {result} {position}".encode(), digest_size=8).digest())


def likeliest(logits: np.ndarray, count: int) -> np.ndarray:
    """Best first. Of equal ones the lower id comes first."""
    if count >= len(logits):
        return np.argsort(-logits, kind="stable")
    tokens = np.flatnonzero(logits >= np.partition(logits, -count)[-count])
    return tokens[np.argsort(-logits[tokens], kind="stable")][:count]


def log_total(logits: np.ndarray) -> float:
    """log Σ exp"""
    peak = logits.max()
    return float(peak + np.log(np.exp(logits - peak).sum()))


def _scaled(logits: np.ndarray, penalty: float) -> np.ndarray:
    return np.asarray(np.where(logits < 0, logits * penalty, logits / penalty))


def _deduction(counts: np.ndarray, decoding: Decoding) -> np.ndarray:
    return np.asarray(decoding.presence_penalty + decoding.frequency_penalty * counts)


def _keep_first(counts: np.ndarray, sizes: np.ndarray, budget: float) -> np.ndarray:
    """How many of each group stay, when tokens are taken in order until their sizes reach `budget`."""
    left = budget - (np.cumsum(counts * sizes) - counts * sizes)
    kept: np.ndarray = np.clip(np.ceil(left / np.maximum(sizes, 1e-200)), 0, counts)
    return kept
