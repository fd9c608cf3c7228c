"""Tokenization of free text and tags, and their TF-IDF encoding."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.network.roles.cells import Column
from graphedit_core.network.roles.sparse_rows import apply_idf, normalize_rows

_TAG_SEPARATOR = re.compile("[,;|、]")  # NFKC maps the full-width forms to these
_TAG_PADDING = " \t\r\n[](){}'\""
# Thai, Lao, Myanmar, Khmer, kana and Han: scripts without spaces, which are tokenized as character bigrams.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_SCRIPT_RUN = re.compile(f"([{_UNSPACED}]+)|([^{_UNSPACED}]+)")
_MIN_LIST_FRACTION = 0.1  # of the distinct values, that must have several tags
_MAX_WORDS_PER_TAG = 3
_MAX_UNSPACED_TAG_LENGTH = 6


def split_tags(text: pd.Series) -> list[list[str]]:
    """Return the case-folded tags of each value, without the brackets and quotes of a serialized list."""
    return [
        [tag for item in _TAG_SEPARATOR.split(value) if (tag := item.strip(_TAG_PADDING))]
        for value in _normalize_text(text)
    ]


def split_words(text: pd.Series) -> list[list[str]]:
    """Return the case-folded words of each value."""
    values = _normalize_text(text)
    characters = set("".join(values))
    # The regular expression class \w is not used, because it excludes the vowel signs of Indic scripts.
    separators = {
        ord(character): " "
        for character in characters
        if unicodedata.category(character)[0] not in "LMN" and character != "_"
    }
    table = {ord(character): character for character in characters} | separators
    documents = [value.translate(table).split() for value in values]
    if _HAS_UNSPACED.search("".join(characters)):
        return [_split_unspaced_words(words) for words in documents]
    return documents


def is_tag_list(sample: pd.Series) -> bool:
    """Return whether the distinct values in `sample` are delimited lists of short items, some of which recur."""
    documents = split_tags(sample)
    if sum(len(tags) > 1 for tags in documents) < max(1, _MIN_LIST_FRACTION * len(documents)):
        return False
    tags = list(chain.from_iterable(documents))
    if np.mean([len(tag.split()) for tag in tags]) > _MAX_WORDS_PER_TAG:
        return False
    if np.mean([len(_HAS_UNSPACED.findall(tag)) for tag in tags]) > _MAX_UNSPACED_TAG_LENGTH:
        return False
    return compute_shared_fraction(documents) >= _MIN_LIST_FRACTION


def compute_shared_fraction(documents: list[list[str]]) -> float:
    """Return the fraction of (document, term) pairs whose term is also in another document."""
    counts = Counter(chain.from_iterable(map(set, documents)))
    return sum(count for count in counts.values() if count > 1) / max(counts.total(), 1)


def encode_text(column: Column) -> tuple[csr_array, np.ndarray]:
    """Return unit TF-IDF rows with sublinear term frequency, and their sorted terms: those in at least 2 nodes."""
    tokenize = split_tags if is_tag_list(column.sample) else split_words
    documents = tokenize(column.distinct_text.where(column.is_present, ""))
    documents.append([])  # the row of code -1
    term_codes, terms = pd.factorize(np.array(list(chain.from_iterable(documents)), dtype=object), sort=True)
    rows = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
    counts = csr_array((np.ones(len(rows)), (rows, term_codes)), shape=(len(documents), len(terms)))[column.codes]
    term_indices = np.flatnonzero(np.bincount(counts.indices, minlength=len(terms)) > 1)
    counts = counts[:, term_indices]
    counts.data = 1 + np.log(counts.data)
    return normalize_rows(apply_idf(counts)), terms[term_indices]


def _normalize_text(text: pd.Series) -> list[str]:
    return [unicodedata.normalize("NFKC", value).casefold() for value in text.tolist()]


def _split_unspaced_words(words: Iterable[str]) -> list[str]:
    terms: list[str] = []
    for word in words:
        for unspaced, other in _SCRIPT_RUN.findall(word):
            if len(unspaced) > 1:
                terms.extend(map(str.__add__, unspaced, unspaced[1:]))
            else:
                terms.append(unspaced or other)
    return terms
