"""A short list of good models."""

STARTER = "HuggingFaceTB/SmolLM2-360M-Instruct"
