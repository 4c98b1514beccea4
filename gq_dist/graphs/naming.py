"""What an attribute's name says about its role. Letter case is ignored."""

import re
from functools import lru_cache

AXES = frozenset("xyz")

_IDENTIFIER = re.compile(r"((node|vertex|edge)_?)?(id|uid|uuid|name|index|idx|key)")
_DRAWING_HINT = re.compile(
    r"viz|graphics|labelgraphics|style|fill|fillcolor|font\w*|penwidth|linewidth|tooltip|icon"
)
_CATEGORY = re.compile(
    r".*(label|type|class|kind|category|group|element|symbol|colou?r)(_?(id|code|\d+))?"
    r"|atom|atomic_?num(ber)?|bond"
)


@lru_cache(maxsize=1024)
def why_never_counted(name: str) -> str | None:
    """The reason why an attribute of this name does not count, whatever it holds."""
    if _IDENTIFIER.fullmatch(name.lower()):
        return "an identifier"
    if _DRAWING_HINT.fullmatch(name.lower()):
        return "a drawing hint"
    return None


@lru_cache(maxsize=1024)
def names_a_category(name: str) -> bool:
    """Whether whole numbers under this name are class codes and not quantities."""
    return _CATEGORY.fullmatch(name.lower()) is not None
