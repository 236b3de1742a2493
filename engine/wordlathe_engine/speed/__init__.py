"""Measuring a model's speed on this computer, and finding the settings that raise it."""
