"""Conventional column names of edge and node tables."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

_ENDPOINT_SYNONYMS = [
    ("source", "target"),
    ("src", "dst dest tgt trg target"),
    ("source", "destination dest"),
    ("from", "to"),
    ("origin orig", "destination dest"),
    ("sender", "receiver recipient"),
    ("citing", "cited"),
    ("follower", "followee followed following"),
    ("ego", "alter"),
    ("parent", "child"),
    ("quelle", "ziel"),
    ("von", "nach zu"),
    ("source", "cible"),
    ("origen origem", "destino"),
]
_AFFIX_TEMPLATES = [
    "{}",
    "{}id",
    "{}node",
    "{}nodeid",
    "{}name",
    "{}vertex",
    "{}user",
    "{}userid",
    "{}index",
    "id{}",
    "node{}",
]
_NODE_NOUNS = [
    "node",
    "nodeid",
    "id",
    "vertex",
    "v",
    "person",
    "user",
    "name",
    "protein",
    "gene",
    "actor",
    "author",
    "character",
    "interactor",
    "entity",
    "item",
]
_ENDPOINT_SUFFIXES = [("1", "2"), ("a", "b")]
# city1 and city2, or city_a and city_b; not the generated "column 1" and "column 2"
_SUFFIXED_PAIR_PATTERN = re.compile(r"(?!column )([^\W\d_]{3,})(?:([ _.]?)1\n\1\2?2|([ _.])[aA]\n\1\3[bB])")
_NEO4J_ID_PATTERN = re.compile(r"^\w*:((?:START|END)_ID)(?:\(\w+\))?$")
TOTAL_LABEL_PATTERN = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|all):?", re.IGNORECASE)
ID_COLUMN_NAMES = ("id", "nodeid", "node", "key", "idid", "vertex", "name", "sharedname", "label", "index")
_ROW_NUMBER_NAME_PATTERN = re.compile(
    r"|column1|unnamed0\d?|index|idx|num|number|sno|row(?:number|id)?|n[or]?|x1?|level0"
)
_ID_WORDS = {"id", "ids", "no", "nr", "num", "number", "code", "key", "idx", "index"}


def _make_word_set(words: str) -> set[str]:
    return set(words.split())


PERSON_NOUNS = _make_word_set(
    "user person customer client student author actor member employee patient reader voter player director buyer "
    "reviewer respondent participant researcher inventor investor"
)
ITEM_NOUNS = _make_word_set(
    "movie film item product book song track artist album paper article course class event group club company board "
    "project tag topic page game recipe business order drug disease bill committee team store venue site"
)
# Roles of a node relative to another of the same type.
ROLE_NOUNS = _make_word_set(
    "friend friends contact neighbor neighbors neighbour neighbours manager boss supervisor mentor advisor parent "
    "child mother father spouse partner peer follower followee follows following caller callee predator prey start "
    "end from to source target other next previous related similar reply cited citing nominee choice alter"
)
_CODE_WORDS = _make_word_set("code codes icd version section chapter zip postcode sku diagnosis id")
_COORDINATE_WORDS = _make_word_set("lat latitude lon lng long longitude")
_QUANTITY_WORDS = _COORDINATE_WORDS | _make_word_set(
    "weight weights value count score strength distance rating amount cost price length duration total frequency "
    "probability confidence capacity volume quantity size age correlation similarity gewicht poids"
)
_VALUE_WORDS = _QUANTITY_WORDS | _make_word_set(
    "time timestamp date datetime year month since until type label relation relationship interaction kind sign "
    "direction directed color colour note notes comment description role status evidence database"
)
_NODE_WORDS = {
    *_NODE_NOUNS,
    *PERSON_NOUNS,
    *ITEM_NOUNS,
    *ROLE_NOUNS,
    *(word for pair in _ENDPOINT_SYNONYMS for synonyms in pair for word in synonyms.split()),
} - {"v"}
# Most item nouns are also ordinary node ids, so they are no evidence of a header.
_HEADER_WORDS = {*_VALUE_WORDS, *ID_COLUMN_NAMES, *_NODE_WORDS} - (ITEM_NOUNS - {"item", "group", "company", "paper"})
_WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*|[0-9]+")
_PAIRED_WORDS = {*_ENDPOINT_SUFFIXES, ("i", "j"), ("u", "v"), ("start", "end")} | {
    (source, target)
    for sources, targets in _ENDPOINT_SYNONYMS
    for source in sources.split()
    for target in targets.split()
}


def normalize_name(name: object) -> str:
    """Lowercase `name` and remove whitespace and punctuation. A non-string becomes ""."""
    return re.sub(r"[\W_]+", "", name.lower()) if isinstance(name, str) else ""


def _build_endpoint_name_pairs() -> list[tuple[str, str]]:
    """Return normalized (source, target) column names in order of precedence."""
    pairs = [
        (template.format(source), template.format(target))
        for source_synonyms, target_synonyms in _ENDPOINT_SYNONYMS
        for source in source_synonyms.split()
        for target in target_synonyms.split()
        for template in _AFFIX_TEMPLATES
    ]
    pairs += [(template.format("start"), template.format("end")) for template in _AFFIX_TEMPLATES[1:]]
    pairs += [(noun + source, noun + target) for noun in _NODE_NOUNS for source, target in _ENDPOINT_SUFFIXES]
    return pairs


_ENDPOINT_NAME_PAIRS = _build_endpoint_name_pairs()


def match_endpoint_names(names: Sequence[object]) -> tuple[int, int] | None:
    """Return the indices of the source and target columns, if their names identify them."""
    names = [_NEO4J_ID_PATTERN.sub(r"\1", name) if isinstance(name, str) else name for name in names]
    index_by_name = {normalize_name(name): index for index, name in reversed(list(enumerate(names)))}
    for source, target in _ENDPOINT_NAME_PAIRS:
        if source in index_by_name and target in index_by_name:
            return index_by_name[source], index_by_name[target]
    candidates = [name for name in index_by_name if re.search("source|from|target|to", name)]
    for source, target in permutations(candidates[:50], 2):  # SOURCE_SUBREDDIT, from_address
        if target in (re.sub("^source|source$", "target", source), re.sub("^from", "to", source)):
            return index_by_name[source], index_by_name[target]
    if "_start" in names and "_end" in names:  # Neo4j's APOC
        return names.index("_start"), names.index("_end")
    first_two_names = "\n".join(name if isinstance(name, str) else "" for name in names[:2])
    return (0, 1) if _SUFFIXED_PAIR_PATTERN.fullmatch(first_two_names) else None


def split_words(name: object) -> list[str]:
    """Return the lowercase words and numbers of a name: "movieId 2" gives "movie", "id" and "2"."""
    return [word.lower() for word in _WORD_PATTERN.findall(name[:200])] if isinstance(name, str) else []


def are_paired_names(source: str, target: str) -> bool:
    """Return whether two names differ only in a pair of words such as A and B, or from and to."""
    source_words = split_words(source)
    target_words = split_words(target)
    if len(source_words) != len(target_words) or source.startswith("column "):
        return False
    differences = [pair for pair in zip(source_words, target_words, strict=True) if pair[0] != pair[1]]
    return len(differences) == 1 and differences[0] in _PAIRED_WORDS


def get_numbered_stem(name: str) -> str:
    """Return "friend" for "Friend 2" or "2nd friend", and "" for a name without a number."""
    words = split_words(re.sub(r"(?i)(?<=[0-9])(st|nd|rd|th)\b", "", name))
    stem_words = [word for word in words if not (word.isdigit() or word in ("first", "second", "third"))]
    return " ".join(stem_words) if len(stem_words) < len(words) and stem_words != ["column"] else ""


def get_node_type(name: str) -> str:
    """Return "movie" for "movieId", and "" for a generated name."""
    words = [word for word in split_words(name) if word not in _ID_WORDS and not word.isdigit()]
    return "" if words == ["column"] else " ".join(words)


def is_id_name(name: object) -> bool:
    return not _ID_WORDS.isdisjoint(split_words(name)) or normalize_name(name).endswith("id")


def is_node_name(name: object) -> bool:
    return not _NODE_WORDS.isdisjoint(split_words(name))


def is_value_name(name: object) -> bool:
    """Return whether the last word, as in "start date" or "Amount (EUR)", names an attribute."""
    words = split_words(re.sub(r"\(.*\)", "", str(name)[:200]))
    return len(words) > 0 and words[-1] in _VALUE_WORDS


def is_row_number_name(name: object) -> bool:
    return _ROW_NUMBER_NAME_PATTERN.fullmatch(normalize_name(name)) is not None


def is_key_name(name: object) -> bool:
    """Return whether a name suggests an id of the row itself, such as "id", "No." or "Interaction ID"."""
    if name == "column 1":
        return False
    is_record_id = get_node_type(str(name)) in ("", "edge", "link", "interaction", "record", "transaction", "invoice")
    return is_row_number_name(name) or (is_id_name(name) and is_record_id)


def is_quantity_name(name: object) -> bool:
    return not _QUANTITY_WORDS.isdisjoint(split_words(name))


def is_code_name(name: object) -> bool:
    return not _CODE_WORDS.isdisjoint(split_words(name))


def is_coordinate_name(name: object) -> bool:
    return not _COORDINATE_WORDS.isdisjoint(split_words(name))


def is_known_column_name(name: object) -> bool:
    words = re.split(r"[\W_]+", name.lower()) if isinstance(name, str) else []
    return normalize_name(name) in _HEADER_WORDS or (len(words) > 1 and words[-1] in ("id", "name"))


def make_unique_names(names: Sequence[object]) -> list[str]:
    """Name a blank third column "column 3" and a second "x" "x 2", and lowercase "Weight" and "Label"."""
    unique_names: dict[str, None] = {}
    occurrence_counts: Counter[str] = Counter()
    for index, name in enumerate(names):
        stem = name if isinstance(name, str) and name else f"column {index + 1}"
        if stem.lower() in ("weight", "label") and stem.lower() not in names:
            stem = stem.lower()
        occurrence_counts[stem] += 1
        unique_name = f"{stem} {occurrence_counts[stem]}" if occurrence_counts[stem] > 1 else stem
        while unique_name in unique_names:
            occurrence_counts[stem] += 1
            unique_name = f"{stem} {occurrence_counts[stem]}"
        unique_names[unique_name] = None
    return list(unique_names)
