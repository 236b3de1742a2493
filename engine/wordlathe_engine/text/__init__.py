"""Between text and tokens: tokenizers, streaming, stop strings and chat templates."""
