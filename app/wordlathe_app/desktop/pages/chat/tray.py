"""The files that go with a message: reading them, showing them, and taking them off again."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Signal
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    Action,
    ElidedLabel,
    button,
    clear_layout,
    column,
    frame,
    literal,
    row,
    scrolling,
    tooltip,
)
from wordlathe_app.desktop.widgets.dialogs import ask_files
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.attachments import PAGE_BREAK, Attachment, check_count, read_attachment
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.progress import Cancel

_MOST_CHIPS = 2
_LONGEST_NAME = 28
_NARROWEST_CHIP, _TALLEST_NOTICES = 60, 130


def dropped_files(source: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in source.urls() if url.isLocalFile()]


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{name[-8:]}"


def chip(text: str, action: Action, icon: str, tip: str) -> QPushButton:
    """It gives way in a narrow window, rather than widen it."""
    made = button(text, action, icon=icon, tip=tip)
    made.setMinimumWidth(_NARROWEST_CHIP)
    return made


class _Reader(FileOpener):
    """One file's reading, and whatever there is to say about it."""

    ended = Signal(object)
    """With the attachment, or None. It comes again if the file is read in another encoding."""

    def __init__(self, workbench: Workbench, path: Path) -> None:
        super().__init__(workbench.bridge)
        self.name = path.name
        self.is_reading = True
        self.was_seen = False
        """It had had its say when the user last pressed Send."""
        self.attachment: Attachment | None = None
        self._cancel = cancel = Cancel()
        workbench.closing.connect(self.cancel)
        self.open(lambda decoding: read_attachment(path, decoding, cancel), self._take)

    def show_error(self, error: WordlatheError, action: str = "", on_action: Action | None = None) -> None:
        super().show_error(error, action, on_action)
        self.is_reading = False
        self.ended.emit(None)

    def cancel(self) -> None:
        self._cancel.set()
        self.forget()

    def _take(self, result: tuple[Attachment, str]) -> None:
        attachment, notice = result
        if notice:
            self.show_notice(notice)
        self.is_reading = False
        self.ended.emit(attachment)


class Tray(QWidget):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.attachments: list[Attachment] = []
        self.readers: list[_Reader] = []
        self._when_read: Action | None = None
        self._chips = row(spacing=XS)
        self._more = QMenu(self)
        self._banners = column(spacing=XS)
        self._notices = scrolling(content := frame(self._banners))
        content.installEventFilter(self)
        self.hint = ElidedLabel(role="small")
        self.setLayout(column(self._notices, row(self._chips, self.hint, STRETCH), spacing=XS))
        self._show()

    @property
    def is_reading(self) -> bool:
        return any(reader.is_reading for reader in self.readers)

    def when_read(self, action: Action) -> None:
        """At once, or when the files on their way are here. Not at all if one of them fails or is removed."""
        for reader in self.readers:
            reader.was_seen = not reader.is_reading
        if self.is_reading:
            self._when_read = action
        else:
            action()

    def choose(self) -> None:
        ask_files(self, "Attach PDF, Word or text files", "", lambda paths: self.attach(*paths))

    def attach(self, *paths: Path) -> None:
        self._forget([each for each in self.readers if not (each.is_reading or each.attachment)])
        try:
            check_count(len(self.attachments) + sum(each.is_reading for each in self.readers) + len(paths))
        except WordlatheError as error:
            self.failed.emit(error)
            return
        for path in paths:
            self.readers.append(reader := _Reader(self._workbench, path))
            reader.ended.connect(partial(self._take, reader))
            self._banners.addWidget(reader)
        self._show()

    def set_attachments(self, attachments: list[Attachment], keeps_unseen: bool = False) -> None:
        self._forget([each for each in self.readers if each.was_seen or not keeps_unseen])
        self.attachments = list(attachments)
        self._show()

    def show_searched(self, searched: list[Attachment]) -> None:
        self.hint.setText(text := "Too long to send whole: each message takes its best passages.")
        self.hint.setToolTip(tooltip("\n".join([text, *(each.name for each in searched)])))
        self.hint.setVisible(bool(searched))

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self._fit_notices()
        return False

    def _fit_notices(self) -> None:
        has_any = any(not reader.isHidden() for reader in self.readers)
        height = self._banners.heightForWidth(self.width()) if has_any else 0
        self._notices.setFixedHeight(max(0, min(height, _TALLEST_NOTICES)))

    def _take(self, reader: _Reader, attachment: Attachment | None) -> None:
        if attachment:
            others = [each for each in self.attachments if each is not reader.attachment]
            self.attachments = others if attachment in others else [*others, attachment]
            reader.attachment = attachment
        self._show()
        self.changed.emit()
        if not (attachment and self.is_reading):
            action, self._when_read = self._when_read, None
            if action and attachment:
                action()

    def _remove(self, attachment: Attachment | None, reader: _Reader | None = None) -> None:
        self._forget(
            [
                each
                for each in self.readers
                if each is reader or (attachment and each.attachment == attachment)
            ]
        )
        self.attachments = [each for each in self.attachments if each is not attachment]
        if owner := self.parentWidget():
            owner.setFocus()
        self._show()
        self.changed.emit()

    def _forget(self, readers: list[_Reader]) -> None:
        for reader in readers:
            self._when_read = None if reader.is_reading else self._when_read
            self.readers.remove(reader)
            reader.cancel()
            reader.deleteLater()

    def _show(self) -> None:
        chips = [(_describe(each), partial(self._remove, each)) for each in self.attachments]
        chips += [
            (f"Reading {shortened(each.name)}…", partial(self._remove, None, each))
            for each in self.readers
            if each.is_reading
        ]
        clear_layout(self._chips)
        self._more.clear()
        for text, remove in chips[:_MOST_CHIPS]:
            self._chips.addWidget(chip(text, remove, "close", "Remove"))
        for text, remove in chips[_MOST_CHIPS:]:
            self._more.addAction(literal(f"Remove {text}"), remove)
        if len(chips) > _MOST_CHIPS:
            self._chips.addWidget(more := button(f"{len(chips) - _MOST_CHIPS} more", role="menu"))
            more.setMenu(self._more)
        if not self.attachments:
            self.hint.hide()
        self.setVisible(bool(chips) or any(not reader.isHidden() for reader in self.readers))


def _describe(attachment: Attachment) -> str:
    is_paged = attachment.unit == "page"
    count = attachment.text.count(PAGE_BREAK) + 1 if is_paged else len(attachment.text)
    return (
        f"{shortened(attachment.name)} · {count:,} {'page' if is_paged else 'character'}{'s' * (count != 1)}"
    )
