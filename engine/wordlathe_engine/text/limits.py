"""What any text must be before a tokenizer sees it."""

from wordlathe_engine.errors import UsageError

MAX_CHARACTERS = 4_000_000


def check_size(text: str, noun: str = "text") -> None:
    if len(text) > MAX_CHARACTERS:
        raise UsageError(
            f"The {noun} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.", "Use a part of it."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise UsageError(
            f"The {noun} is not valid Unicode at character {error.start + 1}.", "Type or save it as UTF-8."
        ) from None


def check_words(text: str, noun: str = "text") -> None:
    if not text.strip():
        raise UsageError(f"The {noun} is empty.", "Type something for the model to work from.")
    check_size(text, noun)


def check_prompt(newest: str, *others: str) -> None:
    check_words(newest, "prompt")
    for text in others:
        check_size(text, "prompt")
