"""The one tokeniser, for people and models alike. Offsets are code points, half open."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

Span = tuple[int, int]

LONGEST_REMEMBERED = 20_000  # characters

_SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ"
# Keycaps start with a digit and "ℹ" is a letter, so emoji must be tried first and must end a run.
_EMOJI = r"""
    \p{Regional_Indicator}{2}
  | [0-9\#*]\ufe0f?\u20e3
  | \p{Extended_Pictographic} [\p{Emoji_Modifier}\ufe0f\U000e0020-\U000e007f]*
    (?: \u200d \p{Extended_Pictographic} [\p{Emoji_Modifier}\ufe0f]* )*
"""
_RUN = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_SPACELESS}\p{{Extended_Pictographic}}]]+"
# Invisible characters that stand inside a word. The soft hyphen, the word joiners and the marks of direction
# only guide the layout. The zero-width non-joiner and joiner and Mongolian's vowel separator are spelling.
_LAYOUT = "\u00ad\u2060\ufeff\u200e\u200f"
_JOINERS = _LAYOUT + "\u200c\u200d\u180e"
_WORD = regex.compile(
    rf"{_EMOJI} | [{_SPACELESS}][\p{{M}}ﾞﾟ]* | {_RUN}(?:(?:['’]|[{_JOINERS}]+){_RUN})*",
    regex.VERBOSE | regex.VERSION1,
)
_WITHOUT_LAYOUT = str.maketrans("", "", _LAYOUT)
_JOINER_OUTSIDE_EMOJI = regex.compile(rf"[{_JOINERS}](?!\p{{Extended_Pictographic}})")
_AROUND_WORDS = regex.compile(f"({_WORD.pattern})", _WORD.flags)
# The same rule for ASCII text, several times faster: lower it, blank all that is in no word, and split.
_ASCII_FOLD = "".join(char.lower() if char.isalnum() or char == "'" else " " for char in map(chr, range(128)))
_OUTER_APOSTROPHE = re.compile(r"'(?:(?<![0-9a-z]')|(?![0-9a-z]))")


class Token(NamedTuple):
    start: int
    end: int
    word: str  # folded


def fold(word: str) -> str:
    """The form in which words are compared: NFKC, case folded, one kind of apostrophe, no soft hyphen."""
    if word.isascii():
        return word.lower()
    spelled = word.translate(_WITHOUT_LAYOUT)
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", spelled).casefold())
    return folded.replace("’", "'").replace("\ufe0f", "") or folded


def as_worded(text: str, detail: Mapping[str, object]) -> str:
    """The text to tokenise for an item with this detail. It has the same offsets.

    An item from a 1.0.0 database is marked `cut_at_joiners`, because its stored words end at every joiner.
    """
    return _cut_at_joiners(text) if detail.get("cut_at_joiners") else text


def _cut_at_joiners(text: str) -> str:
    return _JOINER_OUTSIDE_EMOJI.sub(" ", text)


def tokenise(text: str) -> list[Token]:
    """Every word of the text, in order, with its place."""
    if text.isascii():
        return list(map(Token._make, _ascii_tokens(text)))
    return [Token(*match.span(), fold(match[0])) for match in _WORD.finditer(text)]


def numbered(text: str) -> tuple[Sequence[tuple[int, int, int]], int]:
    """Every word's place with a number that equal words share, and how many numbers there are."""
    return _remembered(text) if len(text) <= LONGEST_REMEMBERED else _numbered(text)


def _numbered(text: str) -> tuple[Sequence[tuple[int, int, int]], int]:
    numbers: dict[str, int] = {}
    if not text.isascii():
        pieces = _AROUND_WORDS.split(text)  # by turns what lies between words, and a word
        spellings = dict.fromkeys(pieces[1::2])
        known = {each: numbers.setdefault(fold(each), len(numbers)) for each in spellings}
        ends = list(accumulate(map(len, pieces)))
        tokens = tuple(zip(ends[::2], ends[1::2], map(known.__getitem__, pieces[1::2]), strict=False))
        return tokens, len(numbers)
    number = numbers.setdefault
    tokens = tuple((start, end, number(word, len(numbers))) for start, end, word in _ascii_tokens(text))
    return tokens, len(numbers)


def _ascii_tokens(text: str) -> Iterator[tuple[int, int, str]]:
    start = 0
    for word in _only_words(text).split(" "):
        end = start + len(word)
        if word:
            yield start, end, word
        start = end + 1


def _only_words(text: str) -> str:
    """ASCII text in lower case, with a space for each character that is in no word."""
    return _OUTER_APOSTROPHE.sub(" ", text.translate(_ASCII_FOLD))


# The workers who answer an item mostly get it one shortly after another.
_remembered = lru_cache(maxsize=32)(_numbered)


def word_count(text: str) -> int:
    return len(words_in(text) if text.isascii() else _WORD.findall(text))


def tokens_near(text: str, spans: Collection[Span]) -> list[Token]:
    """At least the tokens that the spans touch, in order, without reading the rest of a long text."""
    tokens: list[Token] = []
    read = 0
    for start, end in sorted(spans):
        if end > read:
            # No word holds a space, so a piece cut at spaces has the words that the whole text has there.
            begin, after = max(text.rfind(" ", read, start + 1), read), text.find(" ", end)
            read = len(text) if after < 0 else after
            tokens += [Token(begin + a, begin + b, word) for a, b, word in tokenise(text[begin:read])]
    return tokens


def words_in(text: str) -> list[str]:
    """Every word of the text, folded, in order. Faster than `tokenise` where places do not matter."""
    if text.isascii():
        return _only_words(text).split()
    return [fold(word) for word in _WORD.findall(text)]


def occurrences(text: str, words: Collection[str]) -> list[Span]:
    """The places of every occurrence of the given folded words, which may be stored ones cut at joiners."""
    wanted = set(words)
    if text.isascii():
        return [(start, end) for start, end, word in _ascii_tokens(text) if word in wanted]
    found = [token for token in tokenise(text) if token.word in wanted]
    missing = wanted - {token.word for token in found}
    if missing and (cut := _cut_at_joiners(text)) != text:
        pieces = [token for token in tokenise(cut) if token.word in wanted]
        if len({token.word for token in pieces}) > len(wanted) - len(missing):
            found = pieces
    return [(token.start, token.end) for token in found]


def tokens_within(tokens: list[Token], spans: Collection[Span]) -> list[Token]:
    """The tokens that any span touches, in the order of the text. A part of a word counts as the word."""
    touched = []
    ahead = sorted(spans, reverse=True)
    for token in tokens:
        while ahead and (ahead[-1][1] <= token.start or ahead[-1][0] >= ahead[-1][1]):
            ahead.pop()
        if not ahead:
            break
        if ahead[-1][0] < token.end:
            touched.append(token)
    return touched
