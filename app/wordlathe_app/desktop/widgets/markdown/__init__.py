"""Markdown drawn straight into a Qt document. No HTML is ever made or parsed, and nothing is loaded."""
