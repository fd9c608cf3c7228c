"""Selecting installed fonts that have the glyphs of a text."""

from collections.abc import Iterable
from contextlib import suppress

DEFAULT_FAMILY = "DejaVu Sans"  # matplotlib ships it
_EXCLUDED_PREFIXES = ("Last Resort", "cm")  # placeholder glyphs, and TeX fonts whose character maps are not Unicode


def find_font_families(texts: Iterable[str]) -> list[str]:
    """Return `DEFAULT_FAMILY`, then each installed family that has a glyph for `texts` that the earlier ones lack."""
    from matplotlib import font_manager

    missing_codes = {ord(character) for text in texts for character in text if character.isprintable()}
    installed_families = sorted(set(font_manager.get_font_names()), key=lambda name: ("Sans" not in name, name))
    families = []
    for family in dict.fromkeys([DEFAULT_FAMILY, *installed_families]):
        if family.startswith(_EXCLUDED_PREFIXES):
            continue
        with suppress(OSError, RuntimeError, ValueError):  # a listed font that is deleted, or has no scalable outlines
            path = font_manager.findfont(font_manager.FontProperties(family=[family]), fallback_to_default=False)
            covered_codes = missing_codes.intersection(font_manager.get_font(path).get_charmap())
            if covered_codes or family == DEFAULT_FAMILY:
                families.append(family)
            missing_codes -= covered_codes
        if not missing_codes:
            break
    return families
