"""The options that the user has chosen, judged against the loaded model."""

import contextlib
from typing import Any

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.settings import Settings
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import (
    GENERATION_OPTIONS,
    LOAD_OPTIONS,
    Option,
    Situation,
    Values,
    model_defaults,
    review,
    validate,
)


class OptionState(QObject):
    changed = Signal()
    """`review` is new."""
    edited = Signal()
    """The user has changed a generation option."""

    def __init__(self, preferences: Settings) -> None:
        super().__init__(preferences)
        self._preferences = preferences
        self._situation = Situation()
        self._chosen = _valid_among(preferences.get("options", dict[str, Any]()))
        self._shared: dict[str, Any] | None = None
        """The generation options of all pages, put by while a chat's own are in force."""
        self.review = review(self._chosen, self._situation)
        self.last_seed: int | None = None

    @property
    def generation(self) -> dict[str, Any]:
        """For a request's `options`."""
        return self._among(GENERATION_OPTIONS)

    @property
    def loading(self) -> dict[str, Any]:
        return self._among(LOAD_OPTIONS)

    @property
    def is_own(self) -> bool:
        return self._shared is not None

    def use_own(self, own: Values | None) -> None:
        """Put a document's own generation options in force, or with None the shared ones again."""
        before, shared = self.generation, self.generation if self._shared is None else self._shared
        self._shared = None if own is None else shared
        names = {option.name for option in GENERATION_OPTIONS}
        chosen = shared if own is None else _valid_among({name: own[name] for name in own.keys() & names})
        if chosen != before:
            self._chosen = self.loading | chosen
            self.set_situation(self._situation)

    def set(self, changes: Values) -> None:
        self._replace(self._chosen | validate(changes))

    def reset(self, name: str) -> None:
        self._replace({other: value for other, value in self._chosen.items() if other != name})

    def adopt(self, generation_options: Values) -> None:
        """Replace all the generation options, as choosing a preset does."""
        self._replace(self.loading | validate(generation_options))

    def amounts_to(self, generation_options: Values) -> bool:
        chosen = self.loading | dict(generation_options)
        return self.review.values == model_defaults(self._situation, chosen) | chosen

    def set_situation(self, situation: Situation) -> None:
        self._situation = situation
        self.review = review(self._chosen, situation)
        self.changed.emit()

    def _among(self, options: tuple[Option, ...]) -> dict[str, Any]:
        return {option.name: self._chosen[option.name] for option in options if option.name in self._chosen}

    def _replace(self, chosen: dict[str, Any]) -> None:
        before = self.generation
        self.review = review(chosen, self._situation)
        # A value put back to its default is no longer a choice, unless other defaults hang on it.
        changed = {name: value for name, value in chosen.items() if self.review.is_changed(name)}
        is_same = model_defaults(self._situation, changed) | changed == self.review.values
        self._chosen = changed if is_same else chosen
        remembered = self._chosen if self._shared is None else self.loading | self._shared
        self._preferences.set("options", remembered, whole=True)
        self.changed.emit()
        if self.generation != before:
            self.edited.emit()


def _valid_among(stored: Values) -> dict[str, Any]:
    valid: dict[str, Any] = {}
    for name, value in stored.items():
        with contextlib.suppress(UsageError):  # From another release, or edited by hand.
            valid |= validate({name: value})
    return valid
