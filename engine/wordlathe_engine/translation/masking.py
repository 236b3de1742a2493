"""Hiding from the model what it must not change, and putting it back afterwards.

A placeholder, code or an emoji becomes a stand-in such as X1, which models copy as they would a name. A pair
of tags becomes brackets, so that the words inside keep their context.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

from wordlathe_engine.documents.languages import base_code
from wordlathe_engine.documents.markup import Mark, Syntax, find_marks, has_letters, without_marks
from wordlathe_engine.text.letters import is_word_letter, lower_case
from wordlathe_engine.text.tokenizer import Tokenizer

# Filled in by position, so swapping two would change the meaning or crash a program.
POSITIONAL = re.compile(r"%[-+#'\d.*]*[a-zA-Z@]+|\{(?:[:!][^{}]*)?\}")
_BRACKETS = ("[]", "()")
_STAND_IN_LETTERS = "XZQYKJW"
_DEEPEST = 6
_SHORTEST_IN_CAPITALS = 4
# Tokenizers turn these into their plain forms, so that 10³ would come out as 103.
_FLATTENED = ("<super>", "<sub>", "<fraction>", "<font>", "<circle>", "<square>")


@dataclass(frozen=True)
class Kept:
    text: str
    inner: str = ""
    """Words between `text` and `closing` that are translated on their own."""
    closing: str = ""
    joins_left: bool = False
    joins_right: bool = False


@dataclass
class Masked:
    letter: str
    lead: str = ""
    text: str = ""
    trail: str = ""
    """What stands before and after the sentence never reaches the model."""
    kept: dict[str, Kept] = field(default_factory=dict)
    brackets: dict[str, str] = field(default_factory=dict)
    capitals: Callable[[str], str] | None = None
    """For a sentence in capitals, which the model is shown in sentence case: how to write its result."""
    unread: tuple[str, ...] = ()
    """Ordinary words that are kept because the model lacks one of their letters."""

    @property
    def stand_ins(self) -> re.Pattern[str]:
        return re.compile(rf"({self.letter}\d+)")

    @property
    def has_words(self) -> bool:
        return has_letters(self.stand_ins.sub("", self.text))

    def is_intact(self, output: str) -> bool:
        """Whether the model copied each stand-in and bracket once, in an order that can be used."""
        found = self.stand_ins.findall(output) if self.kept else []
        positional = [name for name, kept in self.kept.items() if POSITIONAL.fullmatch(kept.text)]
        written = bracket_order = "".join(char for char in output if char in self.brackets)
        for _ in _BRACKETS:
            written = written.replace("[]", "").replace("()", "")
        return (
            sorted(found) == sorted(self.kept)
            and [name for name in found if name in positional] == positional
            and sorted(bracket_order) == sorted(self.brackets)
            and not written
            and not (self.brackets and re.search(r"\[\s*\]|\(\s*\)", output))
        )

    def restore(self, output: str, inners: Mapping[str, str]) -> str:
        def original(match: re.Match[str]) -> str:
            before, name, after = match.groups()
            if re.match(r"[.,](?!\S)", match.string[match.end() : match.end() + 2]):
                after = ""
            if name in self.brackets:
                return before + self.brackets[name] if name in "[(" else self.brackets[name] + after
            if kept := self.kept.get(name):
                whole = kept.text + inners.get(kept.inner, kept.inner) + kept.closing
                return ("" if kept.joins_left else before) + whole + ("" if kept.joins_right else after)
            return match[0]

        output = self.capitals(output) if self.capitals else output
        return (
            self.lead + re.sub(rf"( ?)({self.letter}\d+|[\[\]()])( ?)", original, output.strip()) + self.trail
        )

    def in_sentence_case(self, text: str) -> str:
        parts = self.stand_ins.split(text)
        parts[::2] = [re.sub(r"\bi\b", "I", part.lower()) for part in parts[::2]]
        return re.sub(r"[^\W\d]", lambda first: first[0].upper(), "".join(parts), count=1)

    def hide(self, translation: str) -> tuple[str, dict[str, str]]:
        """A translation, or its start, as the model would write it, and the inner texts that it holds."""
        text, inners = translation.removeprefix(self.lead).removesuffix(self.trail), {}
        names = [(mark, bracket) for bracket, mark in self.brackets.items() if mark]
        for nth, (name, kept) in enumerate(self.kept.items()):
            # Earlier pairs with the same tags went into brackets, or are stand-ins before this one.
            earlier = sum(self.brackets.get(left) == kept.text for left, _ in map(list, _BRACKETS))
            earlier += sum(
                bool(each.inner) and each.text == kept.text for each in list(self.kept.values())[:nth]
            )
            pairs = re.finditer(f"{re.escape(kept.text)}(.+?){re.escape(kept.closing)}", text)
            found = next(islice(pairs, earlier, None), None) if kept.inner else None
            if found:
                inners[kept.inner] = found[1]
            padded = " " * kept.joins_left + name + " " * kept.joins_right
            names.append((found[0] if found else kept.text + kept.inner + kept.closing, padded))
        marks = sorted({mark for mark, _ in names}, key=len, reverse=True)

        def name_of(match: re.Match[str]) -> str:
            at = next((at for at, (mark, _) in enumerate(names) if mark == match[0]), None)
            return match[0] if at is None else names.pop(at)[1]

        text = re.sub("|".join(map(re.escape, marks)) or "(?!)", name_of, text).replace("\n", " ")
        return self.in_sentence_case(text) if self.capitals else text, inners


class _Pair(NamedTuple):
    opening: str
    inside: list[_Node]
    closing: str


class _Atom(NamedTuple):
    text: str
    is_word: bool


_Node = str | _Atom | _Pair


class Masker:
    def __init__(self, tokenizer: Tokenizer, syntax: Syntax, target: str = "") -> None:
        self._syntax = syntax
        self._has_dotted_i = base_code(target) in ("tr", "az")

        def is_unreadable(char: str) -> bool:
            if unicodedata.decomposition(char).startswith(_FLATTENED):
                return tokenizer.decode(tokenizer.encode_literally(char)).strip() != char
            unknown = tokenizer.unknown_id
            return unknown is not None and not char.isspace() and unknown in tokenizer.encode(char)

        self._is_unreadable: Callable[[str], bool] = cache(is_unreadable)

    def mask(self, sentence: str, use_brackets: bool = True) -> Masked:
        markup = find_marks(sentence, self._syntax)
        is_in_capitals = _is_in_capitals(without_marks(sentence, markup))
        marks = self._with_unreadable(sentence, markup, is_in_capitals)
        prose = without_marks(sentence, marks)
        masked = Masked(
            next((each for each in _STAND_IN_LETTERS if not re.search(rf"{each}\d", prose)), "XQ")
        )
        nodes = _peel(_nest(sentence, marks), masked)
        free = [pair for pair in _BRACKETS if not any(c in prose or self._is_unreadable(c) for c in pair)]
        _write(nodes, masked, free if use_brackets else [])
        if is_in_capitals:
            masked.text, masked.capitals = masked.in_sentence_case(masked.text), self._capitals
        words = (sentence[start:end] for start, end, _ in sorted(set(marks) - set(markup)))
        masked.unread = tuple(word for word in words if word.isalpha() and word.islower() and len(word) > 2)
        return masked

    def _capitals(self, text: str) -> str:
        return (text.replace("i", "İ") if self._has_dotted_i else text).upper()

    def _with_unreadable(self, sentence: str, marks: list[Mark], is_in_capitals: bool) -> list[Mark]:
        """A word with a letter that the model lacks is kept whole."""
        prose = without_marks(sentence, marks)
        prose = lower_case(prose) if is_in_capitals else prose
        if not any(map(self._is_unreadable, set(prose))):
            return marks
        found, at = [], 0
        for is_word, group in groupby(prose, is_word_letter):
            run = "".join(group)
            for piece in [run] if is_word else run:
                if any(map(self._is_unreadable, piece)):
                    found.append(Mark(at, at + len(piece), "word"))
                at += len(piece)
        return sorted(marks + found)


def _is_in_capitals(prose: str) -> bool:
    return prose.isupper() and sum(map(str.isupper, prose)) >= _SHORTEST_IN_CAPITALS


def _nest(sentence: str, marks: list[Mark]) -> list[_Node]:
    """A tag whose partner is in another sentence pairs with that end of this one."""
    stack: list[_Pair] = [_Pair("", [], "")]
    at = 0
    for start, end, kind in [*marks, Mark(len(sentence), len(sentence), "ornament")]:
        nodes, text = stack[-1].inside, sentence[start:end]
        nodes += [sentence[at:start]] * (start > at)
        at = end
        if kind == "open" and len(stack) < _DEEPEST:
            stack.append(_Pair(text, [], ""))
        elif kind == "close" and len(stack) > 1:
            pair = stack.pop()._replace(closing=text)
            stack[-1].inside.append(pair)
        elif kind == "close" and not any(isinstance(node, _Pair) and not node.opening for node in nodes):
            nodes[:] = [_Pair("", nodes[:], text)]
        elif text:
            nodes.append(_Atom(text, kind == "word"))
    while len(stack) > 1:
        pair = stack.pop()
        stack[-1].inside.append(pair)
    return stack[0].inside


def _peel(nodes: list[_Node], masked: Masked) -> list[_Node]:
    def is_outside(node: _Node) -> bool:
        if isinstance(node, _Pair):
            return all(map(is_outside, node.inside))
        return node.isspace() if isinstance(node, str) else not node.is_word

    while True:
        inside = [at for at, node in enumerate(nodes) if not is_outside(node)] or [len(nodes)]
        masked.lead += _spell(nodes[: inside[0]])
        masked.trail = _spell(nodes[inside[-1] + 1 :]) + masked.trail
        nodes = nodes[inside[0] : inside[-1] + 1]
        if len(nodes) != 1 or not isinstance(only := nodes[0], _Pair):
            break
        masked.lead, nodes, masked.trail = (
            masked.lead + only.opening,
            only.inside,
            only.closing + masked.trail,
        )
    if nodes and isinstance(first := nodes[0], str):
        nodes[0] = first.lstrip()
        masked.lead += first[: len(first) - len(first.lstrip())]
    if nodes and isinstance(last := nodes[-1], str):
        nodes[-1] = last.rstrip()
        masked.trail = last[len(last.rstrip()) :] + masked.trail
    return nodes


def _write(nodes: list[_Node], masked: Masked, brackets: list[str]) -> None:
    for at, node in enumerate(nodes):
        following = nodes[at + 1] if at + 1 < len(nodes) else ""
        if isinstance(node, str):
            masked.text += node
        elif isinstance(node, _Atom) or not _has_prose(node):
            _stand_in(masked, Kept(_spell([node])), following)
        else:
            inside, whole = list(node.inside), _spell(node.inside)
            before, after = " " * whole[0].isspace(), " " * whole[-1].isspace()
            # Formatting that changes in mid-word is widened to the whole word.
            if not before and (stem := re.search(r"(?<!\d)[A-Za-zÀ-ɏ]{1,30}$", masked.text[-31:])):
                masked.text, inside = masked.text[: -len(stem[0])], [stem[0], *inside]
            if not after and isinstance(following, str) and (end := re.match(r"[A-Za-zÀ-ɏ]+", following)):
                inside.append(end[0])
                following = nodes[at + 1] = following[end.end() :]
            masked.text += before
            if brackets:
                left, right = list(brackets.pop(0))
                masked.brackets |= {left: node.opening, right: node.closing}
                masked.text += left
                if isinstance(inside[0], str):
                    inside[0] = inside[0].lstrip()
                _write(inside, masked, brackets)
                masked.text = masked.text.rstrip() + right
            else:
                _stand_in(
                    masked, Kept(node.opening, _spell(inside).strip(), node.closing), after or following
                )
            masked.text += after


def _stand_in(masked: Masked, kept: Kept, following: _Node) -> None:
    """Spaces keep it apart from letters and digits, and are taken away again afterwards."""
    joins_right = isinstance(following, str) and following[:1].isalnum()
    last = f"{masked.letter}{len(masked.kept)}"
    if masked.kept and masked.text.endswith(last) and not (kept.inner or masked.kept[last].inner):
        before = masked.kept[last]
        masked.kept[last] = replace(before, text=before.text + kept.text, joins_right=joins_right)
    else:
        name, joins_left = f"{masked.letter}{len(masked.kept) + 1}", masked.text[-1:].isalnum()
        masked.kept[name] = replace(kept, joins_left=joins_left, joins_right=joins_right)
        masked.text += " " * joins_left + name
    masked.text += " " * joins_right


def _has_prose(node: _Node) -> bool:
    if isinstance(node, _Pair):
        return any(map(_has_prose, node.inside))
    return isinstance(node, str) and has_letters(node)


def _spell(nodes: list[_Node]) -> str:
    return "".join(
        node.opening + _spell(node.inside) + node.closing
        if isinstance(node, _Pair)
        else node
        if isinstance(node, str)
        else node.text
        for node in nodes
    )
