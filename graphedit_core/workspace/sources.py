"""Where a project's original network was read from, so that an exported script can read it again."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class NetworkSource:
    """Either `sample`, a key of `SAMPLES`, or `filenames` with the reader's `options`. Pasted text has no source."""

    sample: str | None = None
    filenames: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # These names are interpolated into exported Python code, and project files are untrusted.
        if not all(name.isidentifier() for name in self.options):
            raise ValueError("a reader option has an invalid name")
