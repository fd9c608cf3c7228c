"""Tokenization of column names, and the vocabularies that the tokens are matched against."""

import re

_TOKEN = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\dA-Z_]+|[A-Z]|\d+")


def build_vocabulary(words: str) -> frozenset[str]:
    """Return the set of the whitespace-separated `words`."""
    return frozenset(words.split())


IDENTIFIER_TOKENS = build_vocabulary(
    "id ids uid uuid guid gid fid oid osmid eid nid key index idx row rownum unnamed serial code hash phone isbn doi"
    " pmid userid nodeid edgeid"
)
CATEGORY_TOKENS = build_vocabulary(
    "class category cat type kind label group community cluster partition module block faction party team club"
    " department dept division office unit school dorm major gender sex race ethnicity religion role status"
    " country state region district county city zone zip zipcode postcode postal fips sector industry language"
    " topic genre color colour layer relation mode side bipartite conference company organization affiliation"
)
MEASUREMENT_TOKENS = build_vocabulary(
    "age count counts num n total sum mean avg average median size degree indegree outdegree score rating rank"
    " level year years days months hours duration tenure seniority experience income salary price cost amount"
    " revenue population pop area height weight mass length distance views followers friends citations rate ratio"
    " percent pct frequency elevation altitude temperature centrality"
)
PERSONAL_NAME_TOKENS = build_vocabulary("firstname lastname surname forename fullname username nickname handle login")
NAME_TOKENS = PERSONAL_NAME_TOKENS | build_vocabulary("name names label nom nombre nome имя 姓名 名称 名前")
TEXT_TOKENS = build_vocabulary(
    "text title description abstract summary bio biography about content comment words keywords tags hashtags"
    " interests skills topics genres categories"
)


def tokenize_name(name: str) -> list[str]:
    """Return the lowercase words and numbers of `name`, split at punctuation and at camel case boundaries."""
    return [token.lower() for token in _TOKEN.findall(name)]


def has_token(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(tokenize_name(name))
