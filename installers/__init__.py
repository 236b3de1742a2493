"""Freezing Wordlathe and packaging it. docs/install.md has the commands."""
