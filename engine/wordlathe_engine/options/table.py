"""The one declaration of every option."""

from difflib import get_close_matches
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import formats, rules
from wordlathe_engine.options.option import Option, Values

SAMPLING, BEAMS, REPETITION, LENGTH = "Sampling", "Beam search", "Repetition and bans", "Length and stops"
FORMAT = "Format"
RESULTS, PROMPT, BATCHING, LOADING = "Results", "Prompt and prefix", "Batching", "Device and loading"

MAX_SEED = 2**32 - 2  # CTranslate2 reads the next number as "random".
MAX_TOKENS = 131_072
INT8_TYPES = ("int8", "int8_float32", "int8_float16", "int8_bfloat16")
_NOT_SAMPLING = (rules.top_k_is_one, rules.temperature_is_zero)
_ONLY_THIS_RUN = " It sees only the tokens of the current generation, not the prompt or earlier turns."

# fmt: off
GENERATION_OPTIONS = (
    Option("sampling_temperature", "Temperature", "float", 0.7, SAMPLING,
           "How adventurous each choice is. Low values favour the likeliest token, high values give unlikely "
           "ones a chance, and 0 always takes the likeliest.",
           limits=(0, 10), slider=(0, 2), step=0.05, off=1.0, inactive=(rules.top_k_is_one,)),
    Option("sampling_topk", "Top-k", "int", 40, SAMPLING,
           "Choose among only this many of the likeliest tokens. 1 always takes the likeliest (greedy); "
           "0 allows all of them.",
           limits=(0, 1_000_000), slider=(0, 100), special="All", off=1,
           inactive=(rules.temperature_is_zero,), conflicts=(rules.top_k_fits,)),
    Option("sampling_topp", "Top-p", "float", 0.95, SAMPLING,
           "Keep the fewest tokens whose probabilities add up to this share, after top-k and temperature. "
           "1 keeps them all.",
           limits=(0.01, 1), slider=(0.01, 1), step=0.01, off=1.0,
           inactive=_NOT_SAMPLING, conflicts=(rules.top_p_fits_gpu,)),
    Option("sampling_minp", "Min-p", "float", 0.0, SAMPLING,
           "Leave out tokens that are less than this share as probable as the likeliest, after temperature. "
           "0 keeps them all.",
           limits=(0, 1), slider=(0, 0.5), step=0.01, special="Off",
           inactive=(rules.step_only, *_NOT_SAMPLING)),
    Option("seed", "Seed", "int", None, SAMPLING,
           "The same seed, prompt and options give the same text on the same device. Without one, each run "
           "draws a fresh seed and records it.",
           limits=(0, MAX_SEED), special="Random", inactive=_NOT_SAMPLING),

    Option("json_schema", "JSON schema", "text", "", FORMAT,
           "The result is JSON that follows this schema, on one line, with its keys in their order.",
           only="decoder", conflicts=(formats.format_is_usable("json_schema"),)),
    Option("regex", "Regular expression", "text", "", FORMAT,
           "The whole result matches this pattern, such as [0-9]{4}-[0-9]{2}. "
           "Look-around and back-references are not supported.",
           only="decoder", conflicts=(formats.format_is_usable("regex"),)),
    Option("choices", "Choices", "texts", [], FORMAT,
           "The result is exactly one of these texts.",
           only="decoder", conflicts=(formats.format_is_usable("choices"),)),

    Option("beam_size", "Beams", "int", 1, BEAMS,
           "Follow this many continuations at once and keep the best overall. The text appears only when the "
           "search ends. Sampling turns off unless you set a sampling option yourself.",
           limits=(1, 64), slider=(1, 10)),
    Option("patience", "Patience", "float", 1.0, BEAMS,
           "Search until beams × patience continuations have ended. More patience finds longer, sometimes "
           "better, text.",
           limits=(0.5, 10), slider=(0.5, 4), step=0.1, inactive=(rules.one_beam, rules.search_ends_early)),
    Option("length_penalty", "Length penalty", "float", 1.0, BEAMS,
           "Scores are divided by the length raised to this power. Higher values favour longer text; "
           "0 favours the shortest.",
           limits=(-5, 5), slider=(0, 3), step=0.1, inactive=(rules.nothing_is_scored,)),
    Option("coverage_penalty", "Coverage penalty", "float", 0.0, BEAMS,
           "Marks down results that paid little attention to part of the source.",
           limits=(0, 10), slider=(0, 2), step=0.05, only="encoder-decoder", inactive=(rules.one_beam,)),

    Option("repetition_penalty", "Repetition penalty", "float", 1.0, REPETITION,
           "Above 1, a token that was already written is less likely to come again." + _ONLY_THIS_RUN,
           limits=(0.1, 10), slider=(1, 2), step=0.01),
    Option("presence_penalty", "Presence penalty", "float", 0.0, REPETITION,
           "Taken from the logit of each token that this generation has written, however often.",
           limits=(-2, 2), slider=(0, 2), step=0.05, inactive=(rules.step_only,)),
    Option("frequency_penalty", "Frequency penalty", "float", 0.0, REPETITION,
           "Taken from a token's logit for every time that this generation has written it.",
           limits=(-2, 2), slider=(0, 2), step=0.05, inactive=(rules.step_only,)),
    Option("logit_bias", "Logit bias", "texts", [], REPETITION,
           "Entries such as tea=2.5 or #42=-100 add that number to the logit of a one-token word, with or "
           "without a leading space, or of the token with that id.",
           inactive=(rules.step_only,), conflicts=(formats.biases_are_usable,)),
    Option("no_repeat_ngram_size", "No repeats of length", "int", 0, REPETITION,
           "Never write the same run of this many tokens twice. 0 allows any repeat." + _ONLY_THIS_RUN,
           limits=(0, 100), slider=(0, 10), special="Off"),
    Option("suppress_sequences", "Banned words", "texts", [], REPETITION,
           "Words or phrases the model may not write, with or without a leading space. Letter case counts, "
           "and a model can still spell a word with unusual tokens.",
           conflicts=(rules.bans_can_be_spelled,)),
    Option("disable_unk", "Ban the unknown token", "bool", False, REPETITION,
           "Never write the token that stands for text outside the vocabulary.",
           inactive=(rules.no_unknown_token,)),

    Option("max_length", "Maximum length", "int", 512, LENGTH,
           "The most new tokens to write. The text also stops when the model's context is full.",
           limits=(1, MAX_TOKENS), slider=(1, 2048)),
    Option("min_length", "Minimum length", "int", 0, LENGTH,
           "The model may not end the text before this many new tokens. A stop string still can.",
           limits=(0, MAX_TOKENS), slider=(0, 512), inactive=(rules.format_decides_the_end,),
           conflicts=(rules.minimum_fits,)),
    Option("stop", "Stop strings", "texts", [], LENGTH,
           "Stop as soon as one of these texts is written, and leave it out.",
           inactive=(rules.format_decides_the_end,)),
    Option("end_token", "Extra end tokens", "texts", [], LENGTH,
           "Single tokens that end the text, as the model's own end tokens do. Unlike stop strings, they "
           "wait for the minimum length and steer beam search.",
           inactive=(rules.format_decides_the_end,), conflicts=(rules.ends_are_single_tokens,)),
    Option("return_end_token", "Show the end token", "bool", False, LENGTH,
           "Keep the token that ended the text in the result."),

    Option("num_hypotheses", "Results", "int", 1, RESULTS,
           "How many results to write side by side, each with its score: independent samples, or the best "
           "beams.",
           limits=(1, 64), slider=(1, 8), conflicts=(rules.hypotheses_can_differ,)),
    Option("return_alternatives", "Start each differently", "bool", False, RESULTS,
           "Begin each result with a different one of the likeliest next tokens.",
           conflicts=(rules.alternatives_are_possible,)),
    Option("min_alternative_expansion_prob", "Least likely start", "float", 0.0, RESULTS,
           "Leave out alternatives whose first token is less probable than this. The likeliest always stays.",
           limits=(0, 1), slider=(0, 0.5), step=0.01,
           inactive=(rules.needs("return_alternatives", "Only alternatives use this.", "Turn them on"),)),
    Option("return_scores", "Scores", "bool", False, RESULTS,
           "Report the result's log-probability, divided as the length penalty says, and that of each "
           "streamed token."),
    Option("return_logits_vocab", "Candidates of each token", "bool", False, RESULTS,
           "Report the likeliest candidates at each step with their logits, after penalties and bans.",
           inactive=(rules.not_token_by_token,), conflicts=(rules.logits_fit_memory,)),
    Option("return_attention", "Attention", "bool", False, RESULTS,
           "Report how much each written token attended to each source token. Not every model's attention "
           "lines up with meaning.",
           only="encoder-decoder"),
    Option("replace_unknowns", "Copy unknown words", "bool", False, RESULTS,
           "Replace each unknown token with the source text that the model attended to most.",
           only="encoder-decoder", inactive=(rules.no_unknown_token, rules.unknown_is_banned)),

    Option("thinking", "Think first", "bool", True, PROMPT,
           "Let a reasoning model think before it replies in a chat. Off, it answers at once.",
           only="decoder", inactive=(rules.cannot_think,)),
    Option("static_prompt", "Static prompt", "text", "", PROMPT,
           "Text that goes before every prompt and is never part of the result.", only="decoder"),
    Option("cache_static_prompt", "Remember prompts", "bool", True, PROMPT,
           "Keep the model's reading of the static prompt and of long prompts in memory, so that the next "
           "run that starts the same way begins at once.",
           only="decoder"),
    Option("drafting", "Draft from the prompt", "bool", True, PROMPT,
           "Guess the next tokens from the text so far and check several in one step. It speeds up editing "
           "and quoting, and never changes the result.",
           only="decoder", inactive=(rules.step_only,), off=False),
    Option("include_prompt_in_result", "Include the prompt", "bool", False, PROMPT,
           "Start the result with the prompt, and let the repetition options see it. CTranslate2 then reads "
           "it one token at a time, which is slow.",
           only="decoder"),
    Option("target_prefix", "Begin the result with", "text", "", PROMPT,
           "The result starts with this text, and the model finishes it.", only="encoder-decoder"),
    Option("prefix_bias_beta", "Prefix as a suggestion", "float", 0.0, PROMPT,
           "0 forces the beginning you gave. Above 0 it is only favoured: weakly near 0, strongly near 1.",
           limits=(0, 0.99), slider=(0, 0.99), step=0.01, only="encoder-decoder",
           inactive=(rules.needs("target_prefix", "There is no beginning to favour."),)),
    Option("max_input_length", "Cut the source at", "int", 0, PROMPT,
           "Read only this many tokens of the source; the result says when some were left out. 0 reads all.",
           limits=(0, MAX_TOKENS), special="Never", only="encoder-decoder"),
    Option("use_vmap", "Use the vocabulary map", "bool", False, PROMPT,
           "Consider only the target tokens that the model's vmap.txt lists for this source. It is faster.",
           only="encoder-decoder", inactive=(rules.no_vmap,)),

    Option("max_batch_size", "Batch size", "int", 16, BATCHING,
           "The most prompts, or prompt tokens, to run together. 0 sets no limit, but a batch is always "
           "kept to what fits in memory.",
           limits=(0, 1_000_000), special="No limit", inactive=(rules.one_prompt,)),
    Option("batch_type", "Batch size counts", "choice", "examples", BATCHING,
           "Whether the batch size counts prompts (examples) or their tokens.",
           choices=("examples", "tokens"), inactive=(rules.one_prompt,)),
)

LOAD_OPTIONS = (
    Option("backend", "Back end", "choice", "auto", LOADING,
           "The library that runs the model. Auto takes step, on ONNX Runtime, for a decoder on the CPU, and "
           "CTranslate2 for everything else.",
           choices=("auto", "step", "ctranslate2")),
    Option("device", "Device", "choice", "auto", LOADING,
           "Where the model runs. Auto takes an NVIDIA GPU when one works, and otherwise the CPU.",
           choices=("auto", "cpu", "cuda")),
    Option("device_index", "GPU numbers", "ints", [0], LOADING,
           "Which GPUs to use, such as 0,1. A job of several batches is spread over them.",
           limits=(0, 63), inactive=(rules.on_cpu,)),
    Option("compute_type", "Compute type", "choice", "auto", LOADING,
           "The number format. Auto takes int8 where it keeps the model's quality. float32 runs the original "
           "weights, in four times the memory.",
           choices=("auto", *INT8_TYPES, "int16", "float16", "bfloat16", "float32")),
    Option("inter_threads", "Replicas per device", "int", 0, LOADING,
           "Copies of the model that run batches side by side. Each takes its own memory; on the CPU it "
           "starts only when a job has a batch for it. 0 chooses.",
           limits=(0, 64), special="Auto"),
    Option("intra_threads", "Threads per replica", "int", 0, LOADING,
           "Processor threads for each copy of the model. 0 shares out the cores.",
           limits=(0, 256), special="Auto"),
    Option("prompt_cache_mb", "Prompt cache (MB)", "int", 2048, LOADING,
           "The most memory for remembered prompts besides the one in use, so that going back to another "
           "chat starts at once. It is held to an eighth of this computer's memory.",
           limits=(0, 1_000_000), step=256, special="Off"),
)
# fmt: on

OPTIONS = {option.name: option for option in (*GENERATION_OPTIONS, *LOAD_OPTIONS)}


def option_named(typed: str) -> Option:
    name = typed.strip().lower().replace("-", "_").lstrip("_")
    if name not in OPTIONS:
        guesses = get_close_matches(name, OPTIONS, n=1, cutoff=0.5)
        next_step = f"Did you mean {guesses[0]}?" if guesses else "`wordlathe options` lists them all."
        raise UsageError(f"There is no option called {typed!r}.", next_step)
    return OPTIONS[name]


def validate(values: Values) -> dict[str, Any]:
    """Typed, in-range values. Raises UsageError naming the key at fault."""
    return {(option := option_named(str(key))).name: option.check(value) for key, value in values.items()}
