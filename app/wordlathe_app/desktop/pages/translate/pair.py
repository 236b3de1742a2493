"""Squaring the chosen languages, or task, with the loaded model and the document."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.pages.translate.glossary import Glossaries
from wordlathe_app.desktop.pages.translate.translating import Translating
from wordlathe_app.desktop.pages.translate.view import TranslateView
from wordlathe_engine.errors import UsageError
from wordlathe_engine.models import short_name
from wordlathe_engine.translation import Advice, PairUnavailable, Worksheet, choose_direction, recommend


class Pair(QObject):
    chosen = Signal()
    """By the user."""

    def __init__(self, page: DocumentPage, view: TranslateView, translating: Translating) -> None:
        super().__init__(page)
        self._page, self._translating = page, translating
        self._languages, self._whole_text = view.languages, view.whole_text
        self.glossaries = Glossaries(page.workbench, page)
        self._advising = JobSlot(page.workbench, self)
        self.is_refused = False
        """The page's banner says why."""
        view.languages.changed.connect(self._follow_choice)
        view.languages.swap.clicked.connect(self._swap)

    def offer(self, sheet: Worksheet) -> None:
        """What a newly loaded model has. A document with results keeps its languages and its task."""
        languages, convention = self._languages, self._translating.convention
        if convention:
            task = languages.task or self._page.document.state.get("task", "")
            languages.offer(convention)
            if sheet.machine or self._whole_text.result.text():
                languages.choose_task(task)
            if not sheet.machine and not convention.lists(languages.source.code, languages.target.code):
                languages.choose_own_pair(convention)
            elif not languages.source.code and not sheet.machine:
                languages.choose_own_pair(replace(convention, targets=None))
        self.show_task()

    def show_task(self) -> None:
        convention, loaded = self._translating.convention, self._translating.loaded
        tasks = convention.tasks if convention else {}
        task, state, field = self._languages.task, self._page.document.state, self._whole_text.instruction
        is_saved = loaded and (state.get("task"), state.get("model")) == (task, loaded.model.name)
        field.setText(state.get("instruction", "") if is_saved else tasks.get(task, ""))
        field.setVisible(any(tasks.values()))

    def settle(self, sheet: Worksheet) -> None:
        """Give the sheet its target language and the model its direction, or say why there is none."""
        translating, languages = self._translating, self._languages
        loaded, convention = translating.loaded, translating.convention
        sheet.target, translating.direction = languages.target.code, None
        translating.source_language = languages.source.code
        self._advising.drop()
        if self.is_refused:
            self._page.banner.hide()
        self.is_refused = False
        if loaded and convention and not languages.task and (convention.translates or sheet.machine):
            try:
                sheet.manuscript.source.check_target(sheet.target)
                translating.direction = choose_direction(
                    loaded, convention, languages.source.code, sheet.target
                )
                sheet.target = sheet.target or translating.direction.target
            except UsageError as error:
                self._refuse(error)
        self.glossaries.choose(languages.source.code, sheet.target)
        sheet.glossary = self.glossaries.glossary

    def _follow_choice(self) -> None:
        preferences = self._page.workbench.preferences
        preferences.set("translate_from", self._languages.source.code)
        preferences.set("translate_to", self._languages.target.code)
        self.show_task()
        self.chosen.emit()

    def _swap(self) -> None:
        if source := self._languages.source.code:
            self._languages.choose(self._languages.target.code, source)
            self._follow_choice()

    def _refuse(self, error: UsageError) -> None:
        self.is_refused = True
        self._page.banner.show_error(error)
        if isinstance(error, PairUnavailable):
            library, pair = self._page.workbench.models.engine.library, (error.source, error.target)
            self._advising.start(
                "light",
                lambda _: recommend(library, *pair),
                on_result=lambda advice: self._advise(error, advice),
            )

    def _advise(self, error: UsageError, advice: Advice) -> None:
        workbench, (model, is_installed) = self._page.workbench, advice
        self._page.banner.show_error(
            UsageError(error.cause, str(advice)),
            f"Use {short_name(model)}" if is_installed else "Show that model" * bool(model),
            lambda: (
                workbench.models.load(model, fetch=False)
                if is_installed
                else workbench.page_wanted.emit("models", model)
            ),
        )
