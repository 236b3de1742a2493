"""A script that prints the ids of each result, and then its pieces.

It needs only `ctranslate2` where one call to that repeats the run, and `wordlathe_engine` otherwise.
"""

import json
from dataclasses import replace
from pathlib import Path
from pprint import pformat
from textwrap import indent

from wordlathe_engine.backends.recording import RecordedCall
from wordlathe_engine.models.library import Library
from wordlathe_engine.options import GENERATION_OPTIONS
from wordlathe_engine.reproduction.run_model import model_of
from wordlathe_engine.sampling.request import Decoding
from wordlathe_engine.tasks.run import Output, Run
from wordlathe_engine.text.vocabulary import read_bos, read_vocabulary, vocabulary_file

# Left out where the library's own default is the same, to keep the script short.
_LIBRARY_DEFAULTS = {
    **dict.fromkeys(("patience", "num_hypotheses", "length_penalty", "repetition_penalty"), 1),
    **dict.fromkeys(("sampling_topk", "sampling_topp", "sampling_temperature"), 1),
    **dict.fromkeys(("no_repeat_ngram_size", "min_length", "coverage_penalty", "prefix_bias_beta"), 0),
    **dict.fromkeys(("return_alternatives", "return_scores", "return_logits_vocab"), False),
    **dict.fromkeys(("use_vmap", "return_attention", "return_end_token"), False),
}
_LISTENER = """
written = [[] for _ in range({results})]
stops = {stops}  # Row, result and step at which a stop string ended the text.


def on_step(step):
    if step.batch_id == {row} and step.step >= {hidden}:
        written[step.hypothesis_id].append(step.token)
    return [step.batch_id, step.hypothesis_id, step.step] in stops

"""


def as_python(library: Library, run: Run) -> str:
    if not (call := run.call) or call.constrained or call.results_at_once:
        return _through_engine(run)
    model = model_of(library, run)
    is_decoder = model.kind == "decoder"
    source, target = (read_vocabulary(model.folder, side) for side in ("source", "target"))
    arguments = call.arguments | {
        "static_prompt": [source[token] for token in call.static_prompt] or None,
        "target_prefix": [[target[token] for token in prefix] for prefix in call.prefixes]
        if call.target_prefix
        else None,
        "suppress_sequences": [
            [target[token] for token in ids] for ids in call.arguments["suppress_sequences"] or ()
        ]
        or None,
        "return_end_token": run.options["return_end_token"],
        "cache_static_prompt": None,
    }
    lines = [
        f"{name}={_literal(value)},"
        for name, value in arguments.items()
        if value not in (None, _LIBRARY_DEFAULTS.get(name))
    ]
    # The library sorts samples by score and knows nothing of stop strings, so those need the callback.
    listens = call.stream and (len(run.outputs) > 1 or run.ended_rows or call.hidden)
    listener = _LISTENER.format(
        results=len(run.outputs), stops=run.ended_rows, row=run.row, hidden=call.hidden
    )
    results = "written" if listens else f"results[{run.row}].{'sequences' if is_decoder else 'hypotheses'}"
    start = 0 if listens else call.hidden + _starts_with_echo(run, call, source, model.folder)
    kind, method = ("Generator", "generate_batch") if is_decoder else ("Translator", "translate_batch")
    lengths = [len(output.new_ids) for output in run.outputs]
    vocabulary = vocabulary_file(model.folder, "target")
    read = "json.load(file)" if vocabulary.suffix == ".json" else "[line.rstrip('\\r\\n') for line in file]"
    body = "\n".join(
        [
            f"{_literal([[source[token] for token in row] for row in call.rows])},",
            *lines,
            *["callback=on_step,"] * bool(listens),
        ]
    )
    return f"""import json

import ctranslate2

folder = {str(model.folder)!r}
model = ctranslate2.{kind}(folder, {run.device!r}, compute_type={run.compute_type!r})
with open(folder + "/{vocabulary.name}", encoding="utf-8", newline="\\n") as file:
    ids = {{piece: id for id, piece in enumerate({read})}}
{listener if listens else ""}
ctranslate2.set_random_seed({call.seed})
results = model.{method}(
{indent(body, "    ", lambda _: True)}
)
for pieces, length in zip({results}, {lengths}):  # As far as Wordlathe kept each one.
    pieces = pieces[{f"{start}:{start} + " if start else ":"}length]
    print([ids[piece] for piece in pieces])
    print(ascii(pieces))
"""


def _through_engine(run: Run) -> str:
    settings = {"backend": run.backend, "device": run.device, "compute_type": run.compute_type}
    defaults = {option.name: option.default for option in GENERATION_OPTIONS}
    record = json.loads(replace(run, outputs=[Output("", [], "end", [])], notices=[]).serialised())
    record["options"] = {name: value for name, value in run.options.items() if value != defaults[name]}
    usual = vars(Decoding())
    decoding = record["request"]["decoding"]
    record["request"]["decoding"] = {
        name: value for name, value in decoding.items() if (value or None) != (usual[name] or None)
    }
    lengths = [len(output.new_ids) for output in run.outputs]
    return f"""from wordlathe_engine import Engine, Finished, Run, finish

run = Run.from_json(
{indent(_literal(record), "    ")}
)
with Engine() as engine:
    loaded = finish(engine.load(run.model, {settings!r}))
    (again,) = (event.run for event in engine.replay(run) if isinstance(event, Finished))
for output, length in zip(again.outputs, {lengths}):  # As far as Wordlathe kept each one.
    print(output.new_ids[:length])
    print(ascii([loaded.text.target.pieces[token] for token in output.new_ids[:length]]))
"""


def _literal(value: object) -> str:
    return pformat(value, width=100, compact=True, sort_dicts=False)


def _starts_with_echo(run: Run, call: RecordedCall, vocabulary: list[str], folder: Path) -> bool:
    return bool(run.options["include_prompt_in_result"]) and vocabulary[call.rows[run.row][0]] != read_bos(
        folder
    )
