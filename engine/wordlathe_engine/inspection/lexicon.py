"""A tokenizer opened for inspection: its pieces, its facts, its merges and its other segmentations."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from wordlathe_engine.errors import UsageError
from wordlathe_engine.inspection.alignment import Tokens, align
from wordlathe_engine.inspection.merges import LONGEST_WORD, MergeStep
from wordlathe_engine.inspection.tokenizer_files import Kind, TokenizerFile
from wordlathe_engine.text.limits import check_size
from wordlathe_engine.text.spelling import BYTE_PIECE, SPACE_MARK, UNKNOWN, piece_bytes, readable
from wordlathe_engine.text.tokenizer import Tokenizer

MAX_SAMPLED_TOKENS = 50_000
PIECE_COLUMNS = ("id", "piece", "spells", "score", "kind")


@dataclass(frozen=True)
class Facts:
    algorithm: str
    vocabulary_size: int
    unk_id: int | None
    bos_id: int | None
    eos_id: int | None
    pad_id: int | None
    byte_level: bool
    byte_fallback: bool
    normalizer: str
    dummy_prefix: bool
    removes_extra_whitespace: bool
    escapes_whitespace: bool

    def rows(self) -> list[tuple[str, str]]:
        """For people to read."""
        special = {"unk": self.unk_id, "bos": self.bos_id, "eos": self.eos_id, "pad": self.pad_id}
        switches = {
            "Byte fallback": self.byte_fallback,
            "Dummy prefix": self.dummy_prefix,
            "Removes extra whitespace": self.removes_extra_whitespace,
            "Escapes whitespace": self.escapes_whitespace,
        }
        return [
            ("Model", f"{'byte-level ' * self.byte_level}{self.algorithm}, {self.vocabulary_size:,} pieces"),
            *((f"{role} id", "none" if token is None else str(token)) for role, token in special.items()),
            ("Normalizer", self.normalizer),
            *((name, "yes" if is_on else "no") for name, is_on in switches.items()),
        ]


class Lexicon:
    def __init__(
        self, name: str, tokenizer: Tokenizer, files: list[TokenizerFile], roles: dict[str, str]
    ) -> None:
        """The first of `files` is the one that encodes. A SentencePiece model beside it knows more."""
        self.name = name
        self.tokenizer = tokenizer
        self._encoder, self._origin = files[0], files[-1]
        self._roles = self._origin.roles | roles
        self.algorithm = self._origin.algorithm
        self.can_merge = self._origin.can_merge
        self.can_sample = self._origin.can_sample
        self.scores = [self._origin.scores.get(piece) for piece in tokenizer.pieces]
        self.kinds = list(map(self._kind, tokenizer.pieces, piece_bytes(tokenizer), strict=True))

    def tokenize(self, text: str, strength: float | None = None, framed: bool = True) -> Tokens:
        """With a `strength`, a random segmentation: it is the dropout for BPE, and alpha for unigram."""
        check_size(text)
        tokenizer = self.tokenizer
        ids = tokenizer.encode(text)
        if strength is not None:
            ids = self._sample(ids, strength)
        tokens = align(tokenizer, text, ids)
        if not (framed and ids):
            return tokens
        opening = [] if ids[: len(tokenizer.opening)] == tokenizer.opening else tokenizer.opening
        return tokens.framed(opening, tokenizer.frame(ids)[len(opening) + len(ids) :])

    def describe_counts(self, tokens: Tokens) -> str:
        kinds, count = Counter(map(self.kinds.__getitem__, tokens.ids)), len(tokens.ids)
        counts = [f"{count:,} token{'s' * (count != 1)}", f"{len(tokens.text):,} characters"]
        counts += [f"{len(tokens.text) / count:.2f} a token"] if count else []
        return " · ".join(counts + [f"{kinds[kind]:,} {kind}" for kind in ("byte", "unknown") if kinds[kind]])

    def describe_piece(self, token: int) -> tuple[str, ...]:
        """For the columns in `PIECE_COLUMNS`."""
        piece, text = (
            "".join(char if char.isprintable() else ascii(char)[1:-1] for char in form)
            for form in (self.tokenizer.pieces[token], readable(self.tokenizer, token))
        )
        score = self.scores[token]
        return (
            str(token),
            piece,
            text.replace(" ", "·"),
            "" if score is None else f"{score + 0:.5g}",
            self.kinds[token],
        )

    def normalize(self, text: str) -> str:
        return self._encoder.normalize(text)

    def trace(self, word: str) -> list[MergeStep]:
        if not self.can_merge:
            raise UsageError(f"This {self.algorithm} tokenizer has no merges to show.", "Choose a BPE one.")
        if len(word) > LONGEST_WORD:
            raise UsageError(f"Merges are shown for up to {LONGEST_WORD} characters.", "Give one word.")
        check_size(word)
        return self._origin.trace(
            word, [self.tokenizer.pieces[token] for token in self.tokenizer.encode(word)]
        )

    def search(self, query: str) -> list[int]:
        """Ids whose piece or text holds `query` in any case, exact matches first. Or give an id or kind."""
        if not query:
            return list(range(len(self.kinds)))
        wanted = query.casefold()
        found = [token for token, names in enumerate(self._names) if wanted in names[0] or wanted in names[1]]
        found.sort(key=lambda token: self._names[token][1].strip() != wanted.strip())
        by_kind = [token for token, kind in enumerate(self.kinds) if kind == wanted]
        by_id = [int(query)] if query.isdecimal() and len(query) < 10 and int(query) < len(self.kinds) else []
        return list(dict.fromkeys(by_id + by_kind + found))

    @cached_property
    def facts(self) -> Facts:
        """The normalizer's switches are found by trying them, so they hold for every format."""
        tokenizer, spelled = self.tokenizer, piece_bytes(self.tokenizer)
        probe = tokenizer.encode("a b")
        pieces = "".join(tokenizer.pieces[token] for token in probe)
        spelling = b"".join(spelled[token] for token in probe)
        special = (tokenizer.ids.get(self._roles.get(role, "")) for role in ("unk", "bos", "eos", "pad"))
        unk, bos, eos, pad = special
        return Facts(
            algorithm=self.algorithm,
            vocabulary_size=len(tokenizer.pieces),
            unk_id=unk,
            bos_id=bos,
            eos_id=eos,
            pad_id=pad,
            byte_level="Ġ" in pieces,
            byte_fallback="<0x80>" in tokenizer.ids and tokenizer.unknown_id is None,
            normalizer=self._origin.rule,
            dummy_prefix=spelling != spelling.strip(b" "),
            removes_extra_whitespace=tokenizer.encode("a   b") == probe,
            escapes_whitespace=SPACE_MARK in pieces,
        )

    @cached_property
    def _names(self) -> list[tuple[str, str]]:
        pairs = zip(self.tokenizer.pieces, piece_bytes(self.tokenizer), strict=True)
        return [(piece.casefold(), spelled.decode(errors="replace").casefold()) for piece, spelled in pairs]

    def _kind(self, piece: str, spelled: bytes) -> Kind:
        kind = self._origin.kinds.get(piece) or self._encoder.kinds.get(piece)
        if kind not in (None, "normal"):
            return kind
        if spelled == UNKNOWN and self.tokenizer.unknown_id is not None:
            return "unknown"
        if piece in self.tokenizer.specials:
            return "control"
        # A byte-level piece counts as a byte when it is no whole character.
        is_byte = BYTE_PIECE.fullmatch(piece) or spelled.decode(errors="ignore").encode() != spelled
        return "byte" if is_byte else kind or "unused"

    def _sample(self, ids: list[int], strength: float) -> list[int]:
        if not self.can_sample:
            raise UsageError(f"This {self.algorithm} tokenizer has only one way to cut a text.")
        if not 0 <= strength <= 1:
            raise UsageError(
                f"{'Dropout' if self.can_merge else 'Alpha'} must be from 0 to 1, not {strength}."
            )
        if len(ids) > MAX_SAMPLED_TOKENS:
            raise UsageError(
                f"The text has {len(ids):,} tokens, and sampling takes up to {MAX_SAMPLED_TOKENS:,}.",
                "Use a part of it.",
            )
        if self.can_merge and strength == 0:
            return ids
        pieces, known = self.tokenizer.pieces, self.tokenizer.ids
        sampled: list[int] = []
        for is_ordinary, group in groupby(ids, self._is_ordinary):
            run = list(group)
            others = self._origin.sample([pieces[token] for token in run], strength) if is_ordinary else []
            # A model's vocabulary may lack some of its tokenizer's pieces.
            sampled += [known[piece] for piece in others] if others and known.keys() >= set(others) else run
        return sampled

    def _is_ordinary(self, token: int) -> bool:
        piece = self.tokenizer.pieces[token]
        return self.kinds[token] in ("normal", "byte") and not BYTE_PIECE.fullmatch(piece)
