"""Keyword search over passages, with SQLite's FTS5. It needs no model."""

import sqlite3
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable

from .passages import Passage
from .search_terms import fragments, is_unspaced, spelling, stems, words_of

_TOKENIZER = "porter unicode61 categories 'L* N* M*'"  # A vowel sign, as in Hindi or Thai, is a part of its word.
_INEXACT = 0.9  # The most that another form of a word can score, as a share of the least that the word itself does.


class KeywordIndex:
    """Finds the passages that share words with a question, and ranks them by BM25.

    A word is also found with a particle or a prefix joined to it, as in Korean, Arabic and Hebrew, but counts for more
    as it was typed. Of languages in the Latin alphabet, only English has its endings taken off. For example:

        index = KeywordIndex([Passage("pets.md", "Cats", "Feed them twice a day.")])
        assert index.search("When is feeding time?")[0].heading == "Cats"
    """

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = list(passages)
        self._db = sqlite3.connect(":memory:", check_same_thread=False, cached_statements=0)  # Tools run in threads.
        weakref.finalize(self, self._db.close)
        self._db.execute(f'CREATE VIRTUAL TABLE passages USING fts5(terms, tokenize="{_TOKENIZER}")')
        self._as_written: list[str] = []
        for words in map(words_of, map(str, self.passages)):
            terms = " ".join(spelling(stem) for word in words for stem in stems(word))
            self._db.execute("INSERT INTO passages VALUES (?)", (terms,))
            self._as_written.append(f" {' '.join(words)} ")

    def search(self, question: str, k: int = 3) -> list[Passage]:
        """The best `k`, or as many as share a word with the question. Of two that tie, the earlier comes first."""
        if k < 1:
            raise ValueError(f"k is the number of passages to find, 1 or more, and not {k}.")
        totals: defaultdict[int, float] = defaultdict(float)
        for word, times in Counter(words_of(question, elided=False)).items():
            for place, score in self._scores(word).items():
                totals[place] += times * score
        ranked = sorted(totals, key=lambda place: (-round(totals[place], 9), place))
        return [self.passages[place] for place in ranked[:k]]

    def _scores(self, word: str) -> dict[int, float]:
        """What one word of a question adds to each passage's score, by the passage's place."""
        if word.isascii():
            return self._bm25([word])
        if is_unspaced(word):
            scores = self._bm25(fragments(word))
        else:
            scores = {}
            for stem in stems(word):  # The best stem counts, by how much of the word it is.
                for place, score in self._bm25([stem]).items():
                    scores[place] = max(scores.get(place, 0), score * len(stem) / len(word))
        as_typed = word if is_unspaced(word) else f" {word} "
        exact = {place: score for place, score in scores.items() if as_typed in self._as_written[place]}
        inexact = {place: score for place, score in scores.items() if place not in exact}
        scale = min(1, _INEXACT * min(exact.values()) / max(inexact.values())) if exact and inexact else 1
        return exact | {place: scale * score for place, score in inexact.items()}

    def _bm25(self, terms: list[str]) -> dict[int, float]:
        query = " OR ".join(f'"{term}"' for term in terms)
        return dict(self._db.execute("SELECT rowid - 1, -rank FROM passages(?)", (query,)))
