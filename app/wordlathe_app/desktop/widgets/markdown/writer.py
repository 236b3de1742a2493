"""Writing parsed Markdown at a text cursor."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, takewhile

from markdown_it.token import Token
from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextFrameFormat,
    QTextLength,
    QTextOption,
    QTextTable,
    QTextTableFormat,
)

from wordlathe_app.desktop.theme import code_font, colour, reading_font, theme
from wordlathe_app.desktop.widgets.markdown.decoration import COPY_SCHEME, QUOTE_BARS
from wordlathe_app.desktop.widgets.markdown.inline import emphasised, write_inline
from wordlathe_app.desktop.widgets.markdown.parsing import Chunk, formula_of, parse

_GAP = 8
_DEEPEST = 8
_TASK = re.compile(r"\[([ xX])\] ")
_LEADING = 0.3
_HEADING_SCALE = {"h1": 1.45, "h2": 1.25, "h3": 1.1}
_ALIGNMENTS = {
    "text-align:center": Qt.AlignmentFlag.AlignHCenter,
    "text-align:right": Qt.AlignmentFlag.AlignRight,
}


class MarkdownWriter:
    """Writes one chunk. The source of each code block goes to `code_blocks`, for its Copy link."""

    def __init__(self, cursor: QTextCursor, code_blocks: list[str]) -> None:
        self._cursor = cursor
        self._code_blocks = code_blocks
        self._indent = round(reading_font().pointSizeF() * 2.4)
        self._containers: list[str] = []
        """The tags of the list items and quotes around the cursor, outermost first."""
        self._marker = ""

    def write(self, chunk: Chunk) -> None:
        tokens, heading, continues = iter(parse(chunk)), "", chunk.continues_code
        for token in tokens:
            match token.type:
                case "heading_open" | "heading_close":
                    heading = token.tag if token.nesting > 0 else ""
                case "list_item_open":
                    self._flush_marker()
                    self._containers.append(token.tag)
                    self._marker = token.info + token.markup if token.info else "•"
                case "blockquote_open":
                    self._containers.append(token.tag)
                case "list_item_close" | "blockquote_close":
                    self._flush_marker()
                    self._containers.pop()
                case "inline":
                    self._text(token, heading)
                case "fence" | "code_block":
                    self._code(token, continues)
                    continues = False
                case "table_open":
                    self._table(takewhile(lambda inner: inner.type != "table_close", tokens))
                case "hr":
                    style = self._paragraph()
                    style.setForeground(colour("faint"))
                    self._cursor.insertText("―" * 12, style)

    def _text(self, inline: Token, heading: str) -> None:
        """A displayed formula stands on a line of its own."""
        children = list(inline.children or [])
        if self._marker == "•" and children and (task := _TASK.match(children[0].content)):
            self._marker = "☐" if task[1] == " " else "☑"
            children[0] = children[0].copy(content=children[0].content[task.end() :])
        is_right_to_left = _is_right_to_left(inline.content)
        for is_display, group in groupby(children, _is_displayed):
            tokens = list(group)
            while tokens and _is_space(tokens[0]):
                del tokens[0]
            while tokens and _is_space(tokens[-1]):
                del tokens[-1]
            if tokens:
                if tokens[0].type == "text":
                    tokens[0] = tokens[0].copy(content=tokens[0].content.lstrip(" "))
                style = self._paragraph(heading, is_right_to_left, is_display and not self._marker)
                write_inline(self._cursor, tokens, style, inline.content)

    def _paragraph(
        self, heading: str = "", is_right_to_left: bool = False, is_centred: bool = False
    ) -> QTextCharFormat:
        block, style = self._block_format(is_right_to_left), QTextCharFormat()
        leading = reading_font().pointSizeF() * _LEADING
        block.setLineHeight(leading, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        if is_right_to_left:
            block.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
            block.setRightMargin(self._margin())
        else:
            block.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            block.setLeftMargin(self._margin())
        if is_centred:
            block.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        gap = _GAP * (1.5 if heading else 0.5 if "li" in self._containers else 1)
        block.setTopMargin(0 if self._cursor.atStart() else gap)
        if self._marker:
            block.setTextIndent(-self._indent)
            side = QTextOption.TabType.RightTab if is_right_to_left else QTextOption.TabType.LeftTab
            block.setTabPositions([QTextOption.Tab(self._indent * n, side) for n in (1, 1.6, 2.2)])
        if heading:
            style.setFontWeight(QFont.Weight.DemiBold)
            style.setFontPointSize(reading_font().pointSizeF() * _HEADING_SCALE.get(heading, 1))
        if "blockquote" in self._containers:
            style.setForeground(colour("muted"))
        if self._cursor.atStart():
            self._cursor.setBlockFormat(block)
        else:
            self._cursor.insertBlock(block, QTextCharFormat())
        if self._marker:
            self._cursor.insertText(f"{self._marker}\t", style)
            self._marker = ""
        return style

    def _block_format(self, is_right_to_left: bool = False) -> QTextBlockFormat:
        block, side = QTextBlockFormat(), -1 if is_right_to_left else 1
        levels = [level for level, tag in enumerate(self._containers[:_DEEPEST]) if tag == "blockquote"]
        if levels:
            block.setProperty(QUOTE_BARS, [side * (level * self._indent + _GAP) for level in levels])
        return block

    def _flush_marker(self) -> None:
        if self._marker:
            self._paragraph()

    def _margin(self) -> int:
        return min(len(self._containers), _DEEPEST) * self._indent

    def _code(self, token: Token, continues: bool) -> None:
        from wordlathe_app.desktop.widgets.markdown.highlight import coloured

        layout = self._table_format(padding=_GAP)
        layout.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        if continues and self._code_blocks:
            self._code_blocks[-1] += token.content
            layout.setTopMargin(0)
            table = self._insert_table(1, 1, layout)
        else:
            self._code_blocks.append(token.content)
            table = self._insert_table(2, 2, layout)
            table.mergeCells(1, 0, 1, 2)
            self._code_header(table, token.info.strip())
        cursor, style = self._cell(table, table.rows() - 1, 0, "side"), QTextCharFormat()
        style.setFont(code_font())
        language = next(iter(token.info.split()), "")
        for text, ink in coloured(token.content.removesuffix("\n"), language, theme().scheme):
            style.setForeground(QColor(ink) if ink else colour("text"))
            cursor.insertText(text, style)

    def _code_header(self, table: QTextTable, language: str) -> None:
        style = QTextCharFormat()
        style.setFontPointSize(reading_font().pointSizeF() * 0.82)
        style.setForeground(colour("muted"))
        self._cell(table, 0, 0, "raised").insertText(language or "code", style)
        style.setForeground(colour("accent"))
        style.setAnchor(True)
        style.setAnchorHref(f"{COPY_SCHEME}:{len(self._code_blocks) - 1}")
        self._cell(table, 0, 1, "raised", Qt.AlignmentFlag.AlignRight).insertText("Copy", style)

    def _table(self, tokens: Iterator[Token]) -> None:
        rows: list[list[tuple[Token, Token]]] = []
        for token in tokens:
            if token.type == "tr_open":
                rows.append([])
            elif token.type in ("th_open", "td_open"):
                rows[-1].append((token, next(tokens)))
        layout = self._table_format(padding=6)
        layout.setBorder(1)
        layout.setBorderBrush(colour("border"))
        layout.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        table = self._insert_table(len(rows), len(rows[0]), layout)
        for row, cells in enumerate(rows):
            style = QTextCharFormat() if row else emphasised(QTextCharFormat(), "strong")
            for column, (opening, content) in enumerate(cells):
                alignment = _ALIGNMENTS.get(str(opening.attrs.get("style")), Qt.AlignmentFlag.AlignLeft)
                cursor = self._cell(table, row, column, "page" if row else "raised", alignment)
                write_inline(cursor, content.children or [], style, content.content, in_cell=True)

    def _insert_table(self, rows: int, columns: int, layout: QTextTableFormat) -> QTextTable:
        """Qt keeps an empty block on either side of a table. They are made to take no room."""
        flat = self._block_format()
        flat.setLineHeight(1, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        if self._cursor.atStart():
            self._cursor.setBlockFormat(flat)
            layout.setTopMargin(0)
        table = self._cursor.insertTable(rows, columns, layout)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)
        self._cursor.setBlockFormat(flat)
        return table

    def _table_format(self, padding: int) -> QTextTableFormat:
        self._flush_marker()
        layout = QTextTableFormat()
        layout.setBorder(0)
        layout.setBorderCollapse(True)
        layout.setCellSpacing(0)
        layout.setCellPadding(padding)
        layout.setTopMargin(_GAP)
        layout.setLeftMargin(self._margin())
        return layout

    def _cell(
        self,
        table: QTextTable,
        row: int,
        column: int,
        shade: str,
        alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
    ) -> QTextCursor:
        cell, block = table.cellAt(row, column), self._block_format()
        shading = cell.format()
        shading.setBackground(colour(shade))
        cell.setFormat(shading)
        cursor = cell.firstCursorPosition()
        block.setAlignment(alignment)
        cursor.setBlockFormat(block)
        return cursor


def _is_displayed(token: Token) -> bool:
    formula = formula_of(token)
    return formula is not None and formula.is_display and token.level == 0


def _is_space(token: Token) -> bool:
    return token.type.endswith("break") or (token.type == "text" and not token.content.strip())


def _is_right_to_left(text: str) -> bool:
    """By its first letter, as Unicode has it."""
    kinds = (kind for char in text if (kind := unicodedata.bidirectional(char)) in ("L", "R", "AL"))
    return next(kinds, "L") != "L"
