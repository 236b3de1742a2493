"""Local text generation on CTranslate2, with no Qt."""
