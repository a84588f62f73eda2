"""Masks a message word by word. Findings quote messages, and a message can quote anything, such as a probe's output."""

import re
from collections.abc import Collection
from functools import cache
from itertools import groupby

from kubectl_kruise.formats.dump.masks import Masks
from kubectl_kruise.formats.dump.message_words import NOUNS, WORDS

_EDGES = "\"'`()[]{}<>,:;.\\"
_PARTS = re.compile(r"[^\W_]+")
_PIECES = re.compile(r"""[^\s"'`()\[\]{}<>,:;=@/?&\\]+""")
_HUMPS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|.")
_AMOUNT = re.compile(r"\d{1,5}([num]?s|[mhkMGT]|[KMGTP]iB?)?|(\d{1,3}[hms]){2,3}|v\d((alpha|beta)\d)?")
_ADDRESS_OR_TIME = re.compile(r"\b\d{1,3}(\.\d{1,3}){3}(:\d{1,5})?\b|\b\d{4}-\d\d-\d\d(T[\d:.]+Z)?|\b\d\d:\d\d:\d\d\b")
# Findings name what a message is about, such as a quota or a missing Secret, though the dump may not hold it.
_NAMED = re.compile(
    rf"""(?: \b(?i:{"|".join(NOUNS)})(?:\.[a-z.\d]+)?\ \\?["'] | \bsecrets?\ "(?=[^"]*"\ not\ found)
          | \bquota:\ | \bInsufficient\ | \btaint\ \{{ )
        ([a-z\d][a-z\d./-]*) (?=\\?["']|[,:\s]|$)""",
    re.VERBOSE,
)
# Kruise's readiness gate lists in its message who holds it.
_HOLDERS = re.compile(r'\[(\{"userAgent":"[\w./-]*","key":"[\w./-]*"\},?)*\]')
_MOST_DIGITS = 8
_SHORTEST_SECRET = 4
_SHORTEST_PHRASE = 8


class MessageFilter:
    def __init__(self, masks: Masks, shown: Collection[str], secrets: Collection[str]) -> None:
        """`shown` is the text that stands in clear elsewhere in the dump, and `secrets` the text that is masked."""
        self._masks = masks
        self._shown = {part for text in shown for part in _PARTS.findall(text)}
        harmless = {piece for text in shown for piece in _PIECES.findall(text)}
        pieces = {piece for text in secrets for piece in _PIECES.findall(text) if len(piece) >= _SHORTEST_SECRET}
        # Hiding a common word, or what a name shows anyway, would only tell the reader what that mask means.
        self._secret_pieces = {piece for piece in pieces - harmless if piece.lower().strip(".") not in WORDS}
        phrases = {text.strip() for text in secrets if len(text.strip()) >= _SHORTEST_PHRASE}
        self._phrases = sorted((each for each in phrases if " " in each and each not in shown), key=len, reverse=True)
        self.filtered = cache(self._filtered)

    def _filtered(self, message: str) -> str:
        if _HOLDERS.fullmatch(message):
            return message
        masks = set()
        for phrase in self._phrases:
            if phrase in message:
                masks.add(mask := self._masks.of(phrase))
                message = message.replace(phrase, mask)
        names = {*masks, *_NAMED.findall(message)}
        words = re.findall(r"\s*\S+", message)
        runs = groupby(words, lambda word: self._may_stay(word.strip().strip(_EDGES), names))
        return "".join("".join(run) if stays else self._masked("".join(run)) for stays, run in runs)

    def _may_stay(self, word: str, names: set[str]) -> bool:
        rest = _ADDRESS_OR_TIME.sub(" ", word)
        if any(piece in self._secret_pieces for piece in (*_PIECES.findall(rest), word)):
            return False
        if word in names:
            return True
        unknown = [part for part in _PARTS.findall(rest) if part not in self._shown and not _is_common(part)]
        return all(map(_AMOUNT.fullmatch, unknown)) and sum(map(str.isdigit, "".join(unknown))) <= _MOST_DIGITS

    def _masked(self, text: str) -> str:
        """Quotes and the like stay outside the mask, so that a quoted value has the mask of the value."""
        core = text.lstrip().strip(_EDGES)
        before, _, after = text.partition(core)
        return before + self._masks.of(core) + after


def _is_common(part: str) -> bool:
    """A word of the list, or a name that is made of such words, as `ImagePullBackOff` is."""
    return part.lower() in WORDS or all(len(hump) > 1 and hump.lower() in WORDS for hump in _HUMPS.findall(part))
