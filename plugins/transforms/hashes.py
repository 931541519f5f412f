"""Hashes of text that are the same in every process (FNV-1a over UTF-8, then scrambled)."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Bools, Ints
from workbench.compiled import inline, kernel
from workbench.randomness import scramble

Bytes = NDArray[np.uint8]
Hashes = NDArray[np.uint64]

_START = np.uint64(0xCBF29CE484222325)
_IN_WORDS = np.array([byte >= 128 or chr(byte).isalnum() for byte in range(256)])
# The kernel takes every byte beyond ASCII for a letter, so other scripts' punctuation goes first.
_PUNCTUATION = re.compile(r"[\s\u0080-\u00bf\u2000-\u200b\u2010-\u206f\u3000-\u3004\u3008-\u301f\ufeff]")


def hash_whole(texts: Iterable[str]) -> Hashes:
    """A hash for each text."""
    return _hash_whole(*_packed(texts))


def hash_words(texts: Iterable[str | None], salt: str, longest_phrase: int) -> tuple[Ints, Hashes]:
    """Where each text's hashes start, and a hash for each lower-case word and run of words."""
    content, starts = _packed(map(_folded, texts))
    return _hash_words(content, starts, _IN_WORDS, hash_whole([salt])[0], longest_phrase)


def _folded(text: str | None) -> str:
    if not text:
        return ""
    if text.isascii():
        return text.lower()
    return _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold())


def _packed(texts: Iterable[str]) -> tuple[Bytes, Ints]:
    encoded = [text.encode("utf-8", "replace") for text in texts]
    starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return np.frombuffer(b"".join(encoded), np.uint8), starts


@inline
def _absorb(bits: np.uint64, byte: int) -> np.uint64:
    return (bits ^ np.uint64(byte)) * np.uint64(0x100000001B3)


@kernel
def _hash_whole(content: Bytes, starts: Ints) -> Hashes:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for text in range(len(hashes)):
        bits = _START
        for place in range(starts[text], starts[text + 1]):
            bits = _absorb(bits, content[place])
        hashes[text] = scramble(bits)
    return hashes


@kernel
def _hash_words(
    content: Bytes, starts: Ints, in_words: Bools, salt: np.uint64, longest_phrase: int
) -> tuple[Ints, Hashes]:
    hashes = np.empty((len(content) + len(starts)) // 2 * longest_phrase, np.uint64)
    first_hash = np.zeros(len(starts), np.int64)
    phrases = np.zeros(longest_phrase, np.uint64)  # Those of 1, 2, … words that end at the latest word.
    count = 0
    for text in range(len(starts) - 1):
        place, end, words = starts[text], starts[text + 1], 0
        while place < end:
            if not in_words[content[place]]:
                place += 1
                continue
            word = salt
            while place < end and in_words[content[place]]:
                word = _absorb(word, content[place])
                place += 1
            words += 1
            for earlier in range(min(words, longest_phrase) - 1, -1, -1):
                phrases[earlier] = scramble(word ^ phrases[earlier - 1] if earlier else word)
                hashes[count] = phrases[earlier]
                count += 1
        first_hash[text + 1] = count
    return first_hash, hashes[:count]
