"""Text for people to read. This module imports nothing, so that the commands' parser can use it."""


def printable(text: str) -> str:
    """Text from a file, with line breaks and terminal escapes made visible and harmless."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def ordinal(place: int) -> str:
    """A place at a table, so at most the tenth."""
    return f"{place}{({1: 'st', 2: 'nd', 3: 'rd'}).get(place, 'th')}"


def unit_in_words(variant: str) -> str:
    """What rewards are counted in."""
    return "antes" if variant in ("kuhn", "leduc") else "big blinds"
