"""The packages for macOS."""
