"""The window: a Qt Widgets client of the engine."""
