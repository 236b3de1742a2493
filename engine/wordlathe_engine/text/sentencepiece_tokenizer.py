"""SentencePiece models, BPE or unigram."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import sentencepiece

from wordlathe_engine.text.tokenizer import Tokenizer


class SentencePieceTokenizer(Tokenizer):
    """Goes through pieces, since Marian, M2M100 and Argos models number them in their own order."""

    def __init__(self, path: Path, pieces: list[str], markers: Iterable[str]) -> None:
        # From bytes, because the library cannot open non-ASCII paths on Windows.
        self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
        super().__init__(pieces, {}, unknown_id=None)
        unknown = processor.id_to_piece(processor.unk_id())
        controls = [
            processor.id_to_piece(index) for index in range(len(processor)) if processor.is_control(index)
        ]
        self.specials = {
            piece: self.ids[piece] for piece in (unknown, *controls, *markers) if piece in self.ids
        }
        self._unknown = self.ids.get(unknown, 0)
        if not processor.is_byte(processor.piece_to_id("<0x80>")):
            self.unknown_id = self._unknown

    def encode(self, text: str) -> list[int]:
        return self.encode_around_markers(text)

    def encode_literally(self, text: str) -> list[int]:
        ids: list[int] = []
        for piece in self._processor.encode(text, out_type=str):
            # A marker that was trained in as a user-defined symbol is never split by the library.
            for part in piece if piece in self.specials else [piece]:
                ids.append(self.ids.get(part, self._unknown))
        return ids

    def decode(self, ids: Sequence[int]) -> str:
        # The library drops control pieces and keeps those it does not know, so disguise the markers.
        pieces = [self.pieces[token] for token in ids]
        marked = [f"\0{piece}" if piece in self.specials else piece for piece in pieces]
        text: str = self._processor.decode_pieces(marked) if marked else ""
        for marker in self.specials.keys() & pieces:
            text = text.replace(f"\0{marker}", marker)
        return text.replace("▁", " ")
