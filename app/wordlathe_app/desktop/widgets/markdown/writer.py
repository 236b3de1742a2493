"""Writing parsed Markdown at a text cursor."""

import re
from collections.abc import Iterator
from itertools import takewhile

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
from wordlathe_app.desktop.widgets.markdown.parsing import Chunk, parse

COPY_ANCHOR = "copy:"
_INDENT, _GAP = 26, 8
_LINE_HEIGHT_PERCENT = 115
_HEADING_SCALE = {"h1": 1.45, "h2": 1.25, "h3": 1.1}
_ALIGNMENTS = {
    "text-align:center": Qt.AlignmentFlag.AlignHCenter,
    "text-align:right": Qt.AlignmentFlag.AlignRight,
}


class Writer:
    """Writes one chunk. The source of each code block goes to `code_blocks`, for its Copy link."""

    def __init__(self, cursor: QTextCursor, code_blocks: list[str]) -> None:
        self._cursor = cursor
        self._code_blocks = code_blocks
        self._lists = self._quotes = 0
        self._marker = ""

    def write(self, chunk: Chunk) -> None:
        tokens, heading, continues = iter(parse(chunk.source)), "", chunk.continues_code
        for token in tokens:
            match token.type:
                case "heading_open" | "heading_close":
                    heading = token.tag if token.nesting > 0 else ""
                case "list_item_open":
                    self._flush_marker()
                    self._lists += 1
                    self._marker = token.info + token.markup if token.info else "•"
                case "list_item_close":
                    self._flush_marker()
                    self._lists -= 1
                case "blockquote_open" | "blockquote_close":
                    self._quotes += token.nesting
                case "inline":
                    self._inline(self._cursor, token, self._paragraph(heading))
                case "fence" | "code_block":
                    self._code(token, continues)
                    continues = False
                case "table_open":
                    self._table(takewhile(lambda inner: inner.type != "table_close", tokens))
                case "hr":
                    style = self._paragraph("")
                    style.setForeground(colour("faint"))
                    self._cursor.insertText("―" * 12, style)

    def _paragraph(self, heading: str) -> QTextCharFormat:
        block, style = QTextBlockFormat(), QTextCharFormat()
        block.setLineHeight(_LINE_HEIGHT_PERCENT, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        block.setLeftMargin(self._margin())
        block.setTopMargin(
            0 if self._cursor.atStart() else _GAP * (1.5 if heading else 0.5 if self._lists else 1)
        )
        if self._marker:
            block.setTextIndent(-_INDENT)
            block.setTabPositions(
                [QTextOption.Tab(_INDENT * n, QTextOption.TabType.LeftTab) for n in (1, 1.6, 2.2)]
            )
        if heading:
            style.setFontWeight(QFont.Weight.DemiBold)
            style.setFontPointSize(reading_font().pointSizeF() * _HEADING_SCALE.get(heading, 1))
        if self._quotes:
            style.setForeground(colour("muted"))
        if self._cursor.atBlockStart():  # At the very start, or in the empty block that follows a table.
            self._cursor.setBlockFormat(block)
        else:
            self._cursor.insertBlock(block, QTextCharFormat())
        if self._marker:
            self._cursor.insertText(f"{self._marker}\t", style)
            self._marker = ""
        return style

    def _flush_marker(self) -> None:
        if self._marker:
            self._paragraph("")

    def _margin(self) -> int:
        return min(self._lists + self._quotes, 8) * _INDENT

    def _inline(self, cursor: QTextCursor, parent: Token, base: QTextCharFormat) -> None:
        children = parent.children or []
        styles, closings, before = [base], list[str](), " "
        # Markdown drops the indent of a paragraph's later lines, which ruins code that has no fence.
        indents = iter(re.findall(r"\n([ \t]*)", parent.content))
        for at, token in enumerate(children):
            text, style = token.content, QTextCharFormat(styles[-1])
            if token.nesting > 0:
                text = token.markup if _is_not_emphasis(token, before, children[at + 1]) else ""
                styles.append(style if text else _emphasised(style, token.tag))
                closings.append(text)
            elif token.nesting < 0:
                text = closings.pop()
                styles.pop()
            elif token.type.endswith("break"):
                text = "\u2028" + next(indents, "")
            elif token.type == "code_inline":
                style.setFontFamilies([code_font().family()])
                style.setFontPointSize(code_font().pointSizeF())
                style.setBackground(colour("raised"))
            cursor.insertText(text, style)
            before = text[-1:] or before

    def _code(self, token: Token, continues: bool) -> None:
        from wordlathe_app.desktop.widgets.markdown.highlight import coloured

        layout = self._table_format(padding=_GAP)
        layout.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        if continues and self._code_blocks:
            self._code_blocks[-1] += token.content
            layout.setTopMargin(0)
            table = self._cursor.insertTable(1, 1, layout)
        else:
            self._code_blocks.append(token.content)
            table = self._cursor.insertTable(2, 2, layout)
            table.mergeCells(1, 0, 1, 2)
            self._code_header(table, token.info.strip())
        cursor, style = _cell(table, table.rows() - 1, 0, "side"), QTextCharFormat()
        style.setFont(code_font())
        language = next(iter(token.info.split()), "")
        for text, ink in coloured(token.content.removesuffix("\n"), language, theme().scheme):
            style.setForeground(QColor(ink) if ink else colour("text"))
            cursor.insertText(text, style)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)

    def _code_header(self, table: QTextTable, language: str) -> None:
        style = QTextCharFormat()
        style.setFontPointSize(reading_font().pointSizeF() * 0.82)
        style.setForeground(colour("muted"))
        _cell(table, 0, 0, "raised").insertText(language or "code", style)
        style.setForeground(colour("accent"))
        style.setAnchor(True)
        style.setAnchorHref(f"{COPY_ANCHOR}{len(self._code_blocks) - 1}")
        _cell(table, 0, 1, "raised", Qt.AlignmentFlag.AlignRight).insertText("Copy", style)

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
        table = self._cursor.insertTable(len(rows), len(rows[0]), layout)
        for row, cells in enumerate(rows):
            style = QTextCharFormat() if row else _emphasised(QTextCharFormat(), "strong")
            for column, (opening, content) in enumerate(cells):
                alignment = _ALIGNMENTS.get(str(opening.attrs.get("style")), Qt.AlignmentFlag.AlignLeft)
                self._inline(
                    _cell(table, row, column, "page" if row else "raised", alignment), content, style
                )
        self._cursor.movePosition(QTextCursor.MoveOperation.End)

    def _table_format(self, padding: int) -> QTextTableFormat:
        self._flush_marker()
        layout = QTextTableFormat()
        layout.setBorder(0)
        layout.setBorderCollapse(True)
        layout.setCellSpacing(0)
        layout.setCellPadding(padding)
        layout.setTopMargin(_GAP)
        layout.setBottomMargin(_GAP)
        layout.setLeftMargin(self._margin())
        return layout


def _cell(
    table: QTextTable,
    row: int,
    column: int,
    shade: str,
    alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> QTextCursor:
    cell, block = table.cellAt(row, column), QTextBlockFormat()
    shading = cell.format()
    shading.setBackground(colour(shade))
    cell.setFormat(shading)
    cursor = cell.firstCursorPosition()
    block.setAlignment(alignment)
    cursor.setBlockFormat(block)
    return cursor


def _is_not_emphasis(opening: Token, before: str, inside: Token) -> bool:
    """Markdown would take the stars of 2*3*4 and the underscores of __init__."""
    return (before.isascii() and before.isalnum()) or (
        opening.markup == "__" and inside.content.isidentifier()
    )


def _emphasised(style: QTextCharFormat, tag: str) -> QTextCharFormat:
    if tag == "strong":
        style.setFontWeight(QFont.Weight.Bold)
    elif tag == "em":
        style.setFontItalic(True)
    else:
        style.setFontStrikeOut(True)
    return style
