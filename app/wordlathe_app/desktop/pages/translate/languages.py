"""Choosing the languages, or another task for the whole text."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from wordlathe_app.desktop.widgets.basics import XS, icon_button, named, row
from wordlathe_engine.documents import all_codes, language_name
from wordlathe_engine.translation import Convention


class LanguageBox(QComboBox):
    """The model's own languages come first. Choosing any other leads to a model that has it."""

    def __init__(self, name: str) -> None:
        super().__init__(maxVisibleItems=14, minimumContentsLength=9)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.view().setMinimumWidth(220)

    @property
    def code(self) -> str:
        return str(self.currentData() or "")

    def offer(self, own: dict[str, str] | None, may_be_any: bool = False) -> None:
        code = self.code
        self.clear()
        if own is None and may_be_any:
            self.addItem("Any language", "")
        for group in (list(own or ()), [each for each in all_codes() if each not in (own or ())]):
            if self.count() and group:
                self.insertSeparator(self.count())
            for each in sorted(group, key=language_name):
                self.addItem(language_name(each), each)
        self.choose(code)

    def choose(self, code: str) -> None:
        if code and self.findData(code) < 0:
            self.addItem(language_name(code), code)
        self.setCurrentIndex(max(0, self.findData(code)))


class LanguageBar(QWidget):
    changed = Signal()
    """By the user."""

    def __init__(self, source: str, target: str) -> None:
        super().__init__()
        self.source, self.target = LanguageBox("Translate from"), LanguageBox("Translate into")
        self.swap = icon_button("swap", "Swap the languages")
        self.mode = named(QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents), "Task")
        self.setLayout(row(self.mode, self.source, self.swap, self.target, spacing=XS))
        for box in (self.mode, self.source, self.target):
            box.activated.connect(self._follow_choice)
        self.offer(Convention("", None, None))
        self.choose(source, target)

    @property
    def task(self) -> str:
        """Empty for translation."""
        return str(self.mode.currentData() or "")

    def offer(self, convention: Convention) -> None:
        self.source.offer(convention.sources, may_be_any=True)
        self.target.offer(convention.targets)
        self.mode.clear()
        if convention.translates or not convention.tasks:
            self.mode.addItem("Translate", "")
        for task in convention.tasks:
            self.mode.addItem(task, task)
        self.choose_task(next(iter(convention.tasks)) if convention.prefers_tasks else "")

    def choose(self, source: str, target: str) -> None:
        self.source.choose(source)
        self.target.choose(target)

    def choose_own_pair(self, convention: Convention) -> None:
        """Keep each language that the model has, and take its first for the other."""
        for box, own, other in (
            (self.source, convention.sources, self.target),
            (self.target, convention.targets, self.source),
        ):
            if own and box.code not in own:
                likely = sorted(own, key=lambda code: (code == other.code, code != "en", code))
                box.choose(likely[0])

    def choose_task(self, task: str) -> None:
        self.mode.setCurrentIndex(max(0, self.mode.findData(task)))
        self.mode.setVisible(self.mode.count() > 1 or bool(self.task))
        for widget in (self.source, self.swap, self.target):
            widget.setVisible(not self.task)

    def _follow_choice(self) -> None:
        self.choose_task(self.task)
        self.changed.emit()
