"""Using the Chat page from a test."""

from PySide6.QtCore import Qt

from wordlathe_engine.history.records import Contents, Document, Part


def say(app, page, text):
    page.composer.field.setPlainText(text)
    app.qtbot.keyClick(page.composer.field, Qt.Key.Key_Return)
    app.settle()
    return page.transcript.views[-1] if page.transcript.views else None


def shown(page):
    return [view.part.text for view in page.transcript.views]


def long_chat(count, text="Message {}."):
    parts = []
    for at in range(count):
        details = {"stop_reason": "end"} if at % 2 else {}
        parts.append(
            Part(
                "assistant" if at % 2 else "user",
                text.format(at),
                parts[-1].id if parts else None,
                details=details,
            )
        )
    return Contents(Document("chat", "Long"), parts)


def start_long_reply(app, page, tokens):
    app.set(max_length=tokens, min_length=tokens)
    page.composer.set_draft("List twenty animals.")
    page.send()
    app.until(lambda: len(shown(page)) == 2 and shown(page)[1])
    return page.document.id
