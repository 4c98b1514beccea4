"""GEXF, as Gephi and networkx write it. The drawing (`viz`) and the time spans are not read."""

from collections.abc import Callable
from functools import partial
from xml.etree.ElementTree import Element

from gq_dist.formats.interface import BadRecord
from gq_dist.formats.networks import xml
from gq_dist.formats.networks.declared import Declared
from gq_dist.formats.networks.records import Network, Values, notes, number
from gq_dist.formats.networks.source import Syntax


def _reader(root: Element, namespace: str) -> Callable[[Element], Network]:
    return partial(_graph, namespace)


def _graph(namespace: str, graph: Element) -> Network:
    declared = _declared(namespace, graph)
    vertices, edges, one_way = [], [], []
    for node in graph.iter(f"{namespace}node"):  # also those within another
        values = _values(namespace, node, declared["node"])
        if (label := node.get("label", "").strip()) and not values.get("label"):
            values["label"] = label
        vertices.append((node.get("id"), values))
    default = graph.get("defaultedgetype", "undirected")
    for edge in graph.iter(f"{namespace}edge"):
        values = _values(namespace, edge, declared["edge"])
        values.pop("networkx_key", None)
        if (weight := edge.get("weight")) is not None:
            values["weight"] = number(weight)
        values |= {name: text for name in ("label", "kind") if (text := edge.get(name))}
        edges.append((edge.get("source"), edge.get("target"), values))
        one_way.append(edge.get("type", default) == "directed")
    found = Network.mixed(vertices, edges, one_way, default == "directed")
    found.metadata = notes({"name": graph.get("name") or None})
    return found


def _declared(namespace: str, graph: Element) -> dict[str, Declared]:
    declared = {"node": Declared(), "edge": Declared()}
    declared["edge"].add("weight", "weight", "double", None)
    for group in graph.findall(f"{namespace}attributes"):
        for key in group.findall(f"{namespace}attribute"):
            name, kind = key.get("title", key.get("id", "")), key.get("type", "string")
            default = key.findtext(f"{namespace}default")
            declared.get(group.get("class", "node"), Declared()).add(
                key.get("id"), name, kind, default
            )
    return declared


def _values(namespace: str, owner: Element, declared: Declared) -> Values:
    given = [
        (value.get("for", value.get("id")), value.get("value", ""))
        for group in owner.findall(f"{namespace}attvalues")
        for value in group
    ]
    if len(given) > 1 and len(dict(given)) < len(set(given)):
        raise BadRecord("an attribute changes over time; export one moment of the graph")
    return declared.values(given)


open_files = Syntax(
    "GEXF", partial(xml.entries, root_name="gexf", reader=_reader), xml.graph_start, True
).source
