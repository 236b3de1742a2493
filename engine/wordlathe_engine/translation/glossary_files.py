"""Glossaries as people type and save them."""

import re
from collections.abc import Callable

from wordlathe_engine.documents.languages import base_code, is_known, language_name, standard_code
from wordlathe_engine.errors import UsageError
from wordlathe_engine.tables import Table, parse_table
from wordlathe_engine.text.phrase_lists import NOT_TEXT
from wordlathe_engine.translation.glossary import Term

_ROLES = dict.fromkeys(("source", "term", "from", "original"), "source") | dict.fromkeys(
    ("target", "translation", "to"), "target"
)
_FILLERS = re.compile(r"\b(terms?|text|language|word)\b|[()\[\]:]")
_FORM = "Write each line as: term = translation"


def parse_terms(
    text: str,
    name: str = "The glossary",
    target: str = "",
    source: str = "",
    on_notice: Callable[[str], object] = lambda _: None,
) -> list[Term]:
    """`term = translation` on each line, or two columns of a table. `|` separates renderings."""
    text = re.sub(r'(?m)^"?#.*', "", NOT_TEXT.sub("", text))
    usual = max("\t=;,", key=text.count)
    table = parse_table(text, name, _is_header, separators="\t=;,", needs_header=False, usual=usual)
    is_list, rows = table.separator == "=", table.rows
    if is_list:  # It has neither a title nor a header.
        rows = [*table.above, *rows]
    if not rows:
        return []
    columns = (0, 1) if is_list else _columns(table, source, target)
    terms, gaps = [], []
    for row in rows:
        term, renderings = (" ".join(row.cell(at).split()).strip("| ") for at in columns)
        if term and renderings:
            terms.append(Term(term, tuple(filter(None, re.split(r"\s*\|\s*", renderings)))))
        elif is_list or (len(row.cells) == 1 and not table.header):
            found = " ".join(row.cells).strip()[:60]
            raise UsageError(f"{name} has no term and translation on line {row.line}: {found!r}.", _FORM)
        else:
            gaps.append(row.line)
    if gaps:
        lines = ", ".join(map(str, gaps[:5])) + f" and {len(gaps) - 5:,} more" * (len(gaps) > 5)
        on_notice(f"{name}: left out for lack of a term or a translation: line {lines}.")
    return terms


def _meaning(heading: str) -> str:
    """A language's code, `source`, `target` or nothing: `Term (DE)` gives `de`."""
    if heading in ("id", "no", "nr"):  # Also the codes of languages.
        return ""
    words = _FILLERS.sub(" ", heading.replace("_", " ")).split()
    rest = "-".join(word for word in words if word not in _ROLES)
    if rest and is_known(code := standard_code(rest)):
        return code
    return "" if rest else _ROLES.get(words[0] if words else heading, "")


def _is_header(cells: list[str]) -> bool:
    return sum(bool(_meaning(cell)) or cell in ("id", "no") for cell in cells) > 1


def _columns(table: Table, source: str, target: str) -> tuple[int, int]:
    """The columns that the header names. With no header, the first two that hold words."""
    if not table.header:
        width = max(len(row.cells) for row in table.rows)
        worded = [at for at in range(width) if any(re.search(r"[^\W\d]", row.cell(at)) for row in table.rows)]
        return (worded[0], worded[1]) if len(worded) > 1 else (0, 1)
    meanings = [_meaning(cell) for cell in table.header]

    def find(language: str, role: str, taken: int | None = None) -> int | None:
        free = [at for at in range(len(meanings)) if at != taken]
        named = [at for at in free if meanings[at]]
        choices = [
            *(at for at in named if meanings[at] == language),
            *(at for at in named if base_code(meanings[at]) == base_code(language)),
            *(at for at in named if meanings[at] == role),
            *(at for at in free if table.header[at] == language != ""),
            *(() if language else named if role == "source" else named[1:]),
        ]
        return next(iter(choices), None)

    to = find(target, "target")
    origin = find(source, "source", to)
    if to is None or origin is None:
        lacking = language_name(target if to is None else source) or "the terms"
        raise UsageError(
            f"{table.name} has no column for {lacking}.", "Head its columns with the two languages."
        )
    return origin, to


def terms_in_file(
    text: str, name: str, target: str, source: str, on_notice: Callable[[str], object]
) -> list[Term]:
    if terms := parse_terms(text, name, target, source, on_notice):
        return terms
    raise UsageError(f"{name} has no terms.", _FORM)


def write_terms(terms: list[Term]) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"' if "=" in text or text.startswith('"') else text

    return "".join(f"{quoted(term.source)} = {quoted(' | '.join(term.renderings))}\n" for term in terms)
