"""Translating documents sentence by sentence, checking the results, and helping to correct them."""
