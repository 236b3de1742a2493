"""Writing the text of one paragraph or table cell: emphasis, code, addresses and formulas."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from markdown_it.token import Token
from PySide6.QtCore import QRectF, Qt, QUrl
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QGuiApplication,
    QImage,
    QPainter,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtSvg import QSvgRenderer

from wordlathe_app.desktop.theme import code_font, colour, reading_font
from wordlathe_app.desktop.widgets.basics import tooltip
from wordlathe_app.desktop.widgets.markdown.parsing import formula_of
from wordlathe_app.desktop.widgets.markdown.typesetting import EM, INK, Outline, outline

LINE_BREAK = "\u2028"
_HTML_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_X_HEIGHT_EMS = 0.48  # Of the maths font, whose letters should be as tall as those of the text.


def write_inline(
    cursor: QTextCursor, tokens: Sequence[Token], base: QTextCharFormat, source: str, in_cell: bool = False
) -> None:
    styles, literal = [base], _literal_marks(tokens)
    # Markdown drops the indent of a paragraph's later lines, which ruins code that has no fence.
    indents = iter(re.findall(r"\n([ \t]*)", source))
    for at, token in enumerate(tokens):
        text, style = token.content, QTextCharFormat(styles[-1])
        if at in literal:
            text = token.markup
        elif token.nesting > 0:
            styles.append(emphasised(style, token.tag))
        elif token.nesting < 0 and len(styles) > 1:
            styles.pop()
        elif token.type.endswith("break"):
            text = LINE_BREAK + next(indents, "")
        elif token.type == "text" and in_cell:
            text = _HTML_BREAK.sub(LINE_BREAK, text)
        elif token.type == "code_inline":
            style.setFontFamilies([code_font().family()])
            style.setFontPointSize(code_font().pointSizeF())
            style.setBackground(colour("raised"))
        elif token.type == "address":
            style.setAnchor(True)
            style.setAnchorHref(text)
            style.setForeground(colour("accent"))
            style.setFontUnderline(True)
            style.setToolTip(tooltip(f"Open {bytes(QUrl(text).toEncoded().data()).decode()}"))
        elif token.type == "formula":
            text = "" if _write_formula(cursor, token) else text.replace("\n", LINE_BREAK)
        cursor.insertText(text, style)


def emphasised(style: QTextCharFormat, tag: str) -> QTextCharFormat:
    if tag == "strong":
        style.setFontWeight(QFont.Weight.Bold)
    elif tag == "em":
        style.setFontItalic(True)
    else:
        style.setFontStrikeOut(True)
    return style


def _literal_marks(tokens: Sequence[Token]) -> set[int]:
    """Markdown would take the stars of 2*3*4, (a)*(b)*(c) and *.tmp, and the underscores of __init__."""
    texts = [token.content or ("\n" if token.type.endswith("break") else "") for token in tokens]
    whole, offset, opened, literal = "".join(texts), 0, list[tuple[int, int]](), set[int]()
    for at, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append((at, offset))
        elif token.nesting < 0 and opened:
            opening, start = opened.pop()
            before, inside, after = whole[start - 1 : start], whole[start:offset], whole[offset : offset + 1]
            if (
                re.match(r"[A-Za-z0-9)\]]", before)
                or re.match(r"/|\.[a-z*]", inside)
                or (token.markup == "*" and re.match(r"[A-Za-z0-9(]", after))
                or (token.markup == "__" and inside.isidentifier())
            ):
                literal |= {opening, at}
        offset += len(texts[at])
    return literal


def _write_formula(cursor: QTextCursor, token: Token) -> bool:
    drawing = outline(formula) if (formula := formula_of(token)) else None
    if drawing is None:
        return False
    x_height = QFontMetrics(reading_font()).xHeight()
    sharpness = max(screen.devicePixelRatio() for screen in QGuiApplication.screens())
    image = _picture(drawing, x_height, colour("text").name(), sharpness)
    name = f"formula:{image.cacheKey()}"
    cursor.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    style = QTextImageFormat()
    style.setName(name)
    style.setFont(reading_font())
    style.setWidth(image.width() / sharpness)
    style.setHeight(image.height() / sharpness)
    style.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignMiddle)
    style.setProperty(QTextImageFormat.Property.ImageAltText, token.content)
    style.setToolTip(tooltip(token.content))
    cursor.insertImage(style)
    return True


@lru_cache(256)
def _picture(drawing: Outline, x_height: int, ink: str, sharpness: float) -> QImage:
    """Qt puts a picture's middle a quarter of an x above the baseline, so it is padded to sit on that."""
    scale = x_height / _X_HEIGHT_EMS / EM
    width, ascent, descent = drawing.width * scale, drawing.ascent * scale, drawing.descent * scale
    half = math.ceil(max(ascent - x_height / 4, descent + x_height / 4))
    image = QImage(
        math.ceil(math.ceil(width) * sharpness),
        math.ceil(2 * half * sharpness),
        QImage.Format.Format_ARGB32_Premultiplied,
    )
    image.setDevicePixelRatio(sharpness)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        area = QRectF(0, half + x_height / 4 - ascent, width, ascent + descent)
        QSvgRenderer(drawing.svg.replace(INK, ink).replace('"black"', f'"{ink}"').encode()).render(
            painter, area
        )
    return image
