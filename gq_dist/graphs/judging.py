"""Which attributes count when nobody says. docs/inputs.md states the rules."""

from collections.abc import Mapping

from gq_dist.errors import InputError
from gq_dist.graphs import naming
from gq_dist.graphs.kinds import MISSING, is_number
from gq_dist.graphs.limits import MAX_LABELS, MAX_MAGNITUDE
from gq_dist.graphs.survey import Survey
from gq_dist.graphs.table import Domain
from gq_dist.graphs.tallies import Tally

LEAST_VARIANCE = MAX_MAGNITUDE**-2  # below it, a scale would pass the limit on magnitudes
_SMALL_VOCABULARY = 20
_FEW_ROLES = 3  # such as source, relay and sink, once in every graph


def reasons_to_leave_out(
    survey: Survey, domain: Domain, tallies: Mapping[str, Tally], asked: set[str]
) -> dict[str, str]:
    """Those that were `asked` for stay, and may displace a column that recodes them."""
    atoms = domain == "vertex" and are_atoms(survey)
    judged = {name: _reason(name, tallies[name], atoms) for name in tallies.keys() - asked}
    if tallies.keys() >= naming.GEPHI_LAYOUT:
        judged |= dict.fromkeys(naming.GEPHI_LAYOUT - asked, "a drawing hint")
    reasons = {name: reason for name, reason in judged.items() if reason}
    charges = set(filter(naming.names_a_charge, tallies if atoms else ()))
    kept: list[str] = []
    for name in sorted(tallies.keys() - reasons, key=lambda n: _rank(n, tallies[n], asked)):
        exempt = name in asked or naming.names_a_position(name) or name in charges
        twin = None if exempt else next((k for k in kept if survey.recodes(domain, k, name)), None)
        if twin is None:
            kept.append(name)
        else:
            reasons[name] = f"it only recodes {twin!r}"
    if not is_weight(domain, [tallies[name] for name in kept]):
        exempt_names = asked | charges
        reasons |= {n: "constant" for n in kept if n not in exempt_names and _constant(tallies[n])}
    return reasons


def are_atoms(survey: Survey) -> bool:
    """Whether an attribute of the vertices holds chemical elements."""
    return any(
        domain == "vertex"
        and bool(found.labels)
        and (labels := found.labels or frozenset()) <= naming.ELEMENTS
        and (naming.names_an_element(name) or labels >= {"C", "N", "O"})
        for (domain, name), found in survey.tallies.items()
    )


def is_weight(domain: Domain, tallies: list[Tally]) -> bool:
    """Whether these are one number and nothing else, on edges."""
    widths = [len(t.moments.sums) if t.moments and not t.categorical else 0 for t in tallies]
    return domain == "edge" and widths == [1]


def _rank(name: str, found: Tally, asked: set[str]) -> tuple[bool | str, ...]:
    """Of two columns that say the same, the one in words is the one to show."""
    in_digits = all(map(_is_whole, found.labels or ()))
    return name not in asked, not found.categorical, in_digits, name != "weight", name


def _reason(name: str, found: Tally, atoms: bool) -> str | None:
    if reason := naming.why_never_counted(name):
        return None if naming.names_a_name(name) and _repeats_in_graphs(found) else reason
    if atoms and naming.names_a_position(name):
        return "the position of an atom"
    if not found.categorical:
        return None
    if found.labels is None:
        return f"it has over {MAX_LABELS:,} different values"
    if naming.is_always_a_category(name):
        return None
    _refuse_spoiled_numbers(name, found.labels)
    return "its values are names" if _are_names(name, found, found.labels) else None


def _refuse_spoiled_numbers(name: str, labels: frozenset[str]) -> None:
    """One stray text must not turn measurements into a category, or into names."""
    numbers = set(filter(is_number, labels))
    others = labels - numbers - MISSING
    measured = name.lower() == "weight" or not all(map(_is_whole, numbers))
    if others and measured and len(numbers) > max(_SMALL_VOCABULARY, 5 * len(others)):
        raise InputError(
            f"The attribute {name!r} holds numbers, but also {min(others)!r}. Correct that, or "
            f"say what it is with --category {name} or --ignore {name}."
        )


def _are_names(name: str, found: Tally, labels: frozenset[str]) -> bool:
    if found.as_names == found.present:
        return True
    if found.present <= _SMALL_VOCABULARY:
        return False
    unique = found.distinct_in_graphs == found.present
    if naming.names_a_label(name) and unique and len(labels) == found.most_in_a_graph > _FEW_ROLES:
        return True  # every graph numbers or names its vertices in the same way
    if all(map(_is_whole, labels)):  # class codes may be as sparse as the words of a text
        return len(labels) == found.present
    rare = len(labels) > max(_SMALL_VOCABULARY, found.present / 3)
    return rare and found.distinct_in_graphs >= 0.9 * found.present


def _repeats_in_graphs(found: Tally) -> bool:
    few = found.labels is not None and len(found.labels) <= found.present / 3
    return few and found.distinct_in_graphs < 0.75 * found.present


def _is_whole(label: str) -> bool:
    return label.lstrip("-").isdigit()


def _constant(found: Tally) -> bool:
    quantity = None if found.categorical else found.moments
    return quantity is not None and quantity.variance < LEAST_VARIANCE
