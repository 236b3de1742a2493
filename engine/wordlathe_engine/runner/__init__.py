"""The child process in which CTranslate2 runs a model, and the parent's handle on it."""
