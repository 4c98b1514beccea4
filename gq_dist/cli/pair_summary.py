"""What `gq distance` says about two graphs."""

import json
from typing import Any

from gq_dist.cli.console import table
from gq_dist.graphs.graph import Graph
from gq_dist.matching.alignments import Alignment


def as_json(found: Alignment) -> str:
    return json.dumps({**_figures(found), "mapping": found.mapping.tolist()})


def as_text(found: Alignment) -> str:
    rows = [(name.replace("_", " "), _shown(value)) for name, value in _figures(found).items()]
    own, other = map(_vertices, found.graphs)
    mapping = found.mapping.tolist()
    pairs = [(vertex, [*other, "-"][image]) for vertex, image in zip(own, mapping, strict=True)]
    pairs += [("-", other[image]) for image in sorted(set(range(len(other))) - set(mapping))]
    return "\n".join([*table(rows, 0), "", *table([("vertex", "goes to"), *pairs], 0)])


def _figures(found: Alignment) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "distance": found.distance,
        "lower_bound": found.lower_bound,
        "exact": found.exact,
    }
    if found.kernel is not None:
        figures |= {"kernel": found.kernel, "lengths": found.lengths}
        if all(found.lengths):
            figures["angle"] = found.angle
    return figures


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "not proven; try --effort exact"
    return ", ".join(map(_shown, value)) if isinstance(value, tuple) else f"{value:.6g}"


def _vertices(graph: Graph) -> list[str]:
    """Each by its name or number, and its first label."""
    names = graph.to_networkx().nodes(data=True)
    label = next((a.name for a in graph.schema.attributes if a.domain == "vertex" and a.labels), "")
    return [f"{name} {_label(values.get(label, ''))}".rstrip() for name, values in names]


def _label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
