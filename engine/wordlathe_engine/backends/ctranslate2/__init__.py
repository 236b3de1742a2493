"""CTranslate2: encoder-decoder models, GPUs, and any layout that the step back end does not know."""
