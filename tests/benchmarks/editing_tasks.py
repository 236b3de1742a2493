"""Tasks for the drafting benchmark. Its rules were not tuned on these."""

import inspect
import textwrap

from side_by_side import PROSE

_PARAGRAPHS = [" ".join(part.split()) for part in PROSE.split("\n\n") if len(part) > 600]


def _with_slips(text):
    for right, wrong in ((" the ", " teh "), (" was ", " were "), (" and ", " adn ")):
        text = text.replace(right, wrong, 1)
    return text


EDITS = [
    "Correct the spelling and grammar. Reply with the corrected text only.\n\n"
    + _with_slips(_PARAGRAPHS[1][:560]),
    f"Proofread this and write it out again with the mistakes fixed:\n\n{_with_slips(_PARAGRAPHS[3][:560])}",
    f"Rename `text` to `source` in this function, and show it.\n\n{inspect.getsource(textwrap.indent)}",
    f"Add type hints to this function. Show all of it.\n\n{inspect.getsource(textwrap.shorten)}",
    f"Summarise this passage in three sentences.\n\n{_PARAGRAPHS[0][:1100]}",
]
OPEN_QUESTIONS = [
    "Why do leaves change colour in autumn?",
    "Suggest a weekend plan for someone who has just moved to a new city.",
    "What are the trade-offs between renting and buying a home?",
]
