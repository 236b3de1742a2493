"""Tab follows the layout. Qt's own order is that of creation, and many widgets here are made late."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def move_focus(window: QWidget, forward: bool) -> bool:
    """False when the focus is somewhere that this order does not cover."""
    stops, current = list(_tab_stops(window)), window.focusWidget()
    if current is None or current not in stops:
        return False
    target = stops[(stops.index(current) + (1 if forward else -1)) % len(stops)]
    target.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    ancestor = target.parentWidget()
    while ancestor:  # A scroll area follows only the focus that moves within it.
        if isinstance(ancestor, QScrollArea):
            ancestor.ensureWidgetVisible(target)
        ancestor = ancestor.parentWidget()
    return True


def _tab_stops(parent: QWidget) -> Iterator[QWidget]:
    children = [
        each
        for each in parent.children()
        if isinstance(each, QWidget) and each.isVisible() and each.isEnabled() and not each.isWindow()
    ]
    layout = parent.layout()
    placed = {widget: at for at, widget in enumerate(_laid_out(layout, children) if layout else ())}
    for child in sorted(children, key=lambda each: (placed.get(each, len(placed)), each.y(), each.x())):
        if child.focusPolicy().value & Qt.FocusPolicy.TabFocus.value and child.focusProxy() is None:
            yield child
        yield from _tab_stops(child)


def _laid_out(layout: QLayout, widgets: list[QWidget]) -> Iterator[QWidget]:
    """Not through `itemAt`: its wrappers outlive their items, and then pass for what takes the address."""
    members: list[QWidget | QLayout] = [
        *widgets,
        *(each for each in layout.children() if isinstance(each, QLayout)),
    ]
    for member in sorted((each for each in members if layout.indexOf(each) >= 0), key=layout.indexOf):
        yield from _laid_out(member, widgets) if isinstance(member, QLayout) else [member]
