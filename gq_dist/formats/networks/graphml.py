"""GraphML, with one graph or many in a file."""

from collections.abc import Callable
from functools import partial
from xml.etree.ElementTree import Element

from gq_dist.formats.interface import BadRecord
from gq_dist.formats.networks import xml
from gq_dist.formats.networks.declared import Declared
from gq_dist.formats.networks.records import Network, Values, notes
from gq_dist.formats.networks.source import Syntax


class _Document:
    def __init__(self, root: Element, namespace: str) -> None:
        self._namespace, self._data = namespace, f"{namespace}data"
        self._declared = {domain: Declared() for domain in ("graph", "node", "edge")}
        for key in root.findall(f"{namespace}key"):
            # Of yEd's drawing, only the text that it shows is kept.
            name = "label" if key.get("yfiles.type") else key.get("attr.name", key.get("id", ""))
            default = key.findtext(f"{namespace}default") or None
            for domain, declared in self._declared.items():
                applies = key.get("for", "all") in (domain, "all")
                kind = "string" if domain == "graph" else key.get("attr.type", "string")
                declared.add(key.get("id"), name, kind, default if applies else None)

    def read(self, graph: Element) -> Network:
        tag = self._namespace + "%s"
        nests = xml.holds_nested(graph, tag % "graph")
        levels = xml.nested(graph, f"*/{tag % 'graph'}") if nests else [graph]
        if any(level.find(tag % "hyperedge") is not None for level in levels):
            raise BadRecord("it has a hyperedge")
        vertices, edges, one_way = [], [], []
        directed = graph.get("edgedefault") == "directed"
        for level in levels:
            vertices += [
                (n.get("id"), self._values(n, "node")) for n in level.findall(tag % "node")
            ]
            for edge in level.findall(tag % "edge"):
                edges.append((edge.get("source"), edge.get("target"), self._values(edge, "edge")))
                one_way.append(edge.get("directed", "1" if directed else "0") in ("true", "1"))
        found = Network.mixed(vertices, edges, one_way, directed)
        found.id, found.metadata = graph.get("id", ""), notes(self._values(graph, "graph"))
        return found

    def _values(self, owner: Element, domain: str) -> Values:
        return self._declared[domain].values(
            [
                (data.get("key"), text)
                for data in owner.findall(self._data)
                if (text := _shown_text(data) if len(data) else data.text or "") is not None
            ]
        )


def _shown_text(data: Element) -> str | None:
    shown = (e.text for e in data.iter() if e.tag.endswith(("}NodeLabel", "}EdgeLabel")))
    return next(shown, None)


def _reader(root: Element, namespace: str) -> Callable[[Element], Network]:
    return _Document(root, namespace).read


open_files = Syntax(
    "GraphML", partial(xml.entries, root_name="graphml", reader=_reader), xml.graph_start, True
).source
