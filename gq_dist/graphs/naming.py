"""What an attribute's name says about its role. Letter case is ignored."""

import re
from collections.abc import Callable
from functools import lru_cache

AXES = frozenset("xyz")
GEPHI_LAYOUT = frozenset({"r", "g", "b", "size", "x", "y"})
ELEMENTS = frozenset(
    re.findall(
        r"\*|[A-Z][a-z]?",  # the star is RDKit's dummy atom
        "*HHeLiBeBCNOFNeNaMgAlSiPSClArKCaScTiVCrMnFeCoNiCuZnGaGeAsSeBrKrRbSrYZrNbMoTcRuRhPdAgCdInSn"
        "SbTeIXeCsBaLaCePrNdPmSmEuGdTbDyHoErTmYbLuHfTaWReOsIrPtAuHgTlPbBiPoAtRnFrRaAcThPaUNpPuAmCm"
        "BkCfEsFmMdNoLrRfDbSgBhHsMtDsRgCnNhFlMcLvTsOg",
    )
)


def _matcher(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern, re.IGNORECASE)
    return lru_cache(maxsize=1024)(lambda name: compiled.fullmatch(name) is not None)


_BOND = r"bond(_?(type|order))?|valence|order"
_CODES = r".*(type|class|kind|category|group|element|symbol|colou?r)(_?(id|code|\d+))?|.+_code"

names_an_element = _matcher(r"(atom_?)?(element|symbol)|atom(_?type)?")
names_a_charge = _matcher(r"(formal_?)?charge")
names_a_bond = _matcher(_BOND)
names_a_position = _matcher(r"[xyz]|pos(ition)?|coord(inate)?s?|xyz?")
names_a_name = _matcher(r"((node|vertex|edge)_?)?name")
names_a_label = _matcher(r"((node|vertex|edge)_?)?label")
is_always_a_category = _matcher(rf"{_CODES}|atom|bond")
# Whole numbers under such a name are class codes and not quantities.
names_a_category = _matcher(
    rf"{_CODES}|.*label(_?(id|code|\d+))?|atom|atomic_?num(ber)?|bond(_?order)?|valence"
)
_names_an_identifier = _matcher(
    r"((node|vertex|edge)_?|shared )?(id|s?uid|uuid|name|index|idx|key)|.+[_ .]id|osmid"
)
_names_a_drawing_hint = _matcher(
    r"viz|graphics|labelgraphics|style|fill|fillcolor|font\w*|penwidth|linewidth|tooltip|icon"
)
_names_a_remark = _matcher(r"(remark|note|comment|description)s?|url")


def why_never_counted(name: str) -> str | None:
    """The reason why an attribute of this name does not count unasked, whatever it holds."""
    if _names_an_identifier(name) and not names_a_category(name):
        return "an identifier"
    if re.fullmatch(r"column \d+", name):  # such as the time in a list of contacts
        return "a column without a name"
    if _names_a_remark(name):
        return "a remark"
    return "a drawing hint" if _names_a_drawing_hint(name) else None
