"""Inspect: one text, with its scores, its tokens and its phrases."""
