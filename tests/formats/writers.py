"""networkx graphs in each format, by networkx's own writers where it has one."""

import json

import networkx as nx
import numpy as np


def sample(seed, kind=nx.Graph, least=2):
    """With a category on each vertex and a weight on each edge."""
    rng = np.random.default_rng(seed)
    graph, order = kind(), int(rng.integers(least, 8))
    graph.add_nodes_from((n, {"type": str(rng.choice(["p", "q", "r"]))}) for n in range(order))
    for _ in range(2 * order):
        source, target = rng.integers(order, size=2).tolist()
        graph.add_edge(source, target, weight=float(rng.integers(1, 99)) / 8)
    return graph


def graphml(graph):
    return "\n".join(nx.generate_graphml(graph))


def gexf(graph):
    return "\n".join(nx.generate_gexf(graph))


def gml(graph):
    return "\n".join(nx.generate_gml(graph)) + "\n"


def node_link(graph):
    ends = [{"source": s, "target": t} | values for s, t, values in graph.edges(data=True)]
    nodes = [{"id": name} | values for name, values in graph.nodes(data=True)]
    flags = {"directed": graph.is_directed(), "multigraph": graph.is_multigraph()}
    return json.dumps(flags | {"graph": graph.graph, "nodes": nodes, "links": ends})


def gxl(graph):
    def attributes(values):
        tags = {name: "float" if type(v) is float else "string" for name, v in values.items()}
        return "".join(f'<attr name="{n}"><{t}>{values[n]}</{t}></attr>' for n, t in tags.items())

    nodes = [f'<node id="{n}">{attributes(v)}</node>' for n, v in graph.nodes(data=True)]
    edges = [
        f'<edge from="{s}" to="{t}">{attributes(v)}</edge>' for s, t, v in graph.edges(data=True)
    ]
    mode = "directed" if graph.is_directed() else "undirected"
    return "\n".join([f'<gxl><graph id="G" edgemode="{mode}">', *nodes, *edges, "</graph></gxl>"])


DOCUMENTS = {"graphml": graphml, "gexf": gexf, "gml": gml, "json": node_link, "gxl": gxl}


def many_graphml(graphs):
    lines = [
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><!-- <graph id="no"> -->',
        '<key id="t" for="node" attr.name="type" attr.type="string"/>',
        '<key id="w" for="edge" attr.name="weight" attr.type="double"/>',
    ]
    for number, graph in enumerate(graphs):
        nodes = (f'<node id="{n}"><data key="t">{t}</data></node>' for n, t in graph.nodes("type"))
        edges = (
            f'<edge source="{s}" target="{t}"><data key="w">{w}</data></edge>'
            for s, t, w in graph.edges(data="weight")
        )
        lines.append(f'<graph id="{number:03}">{"".join([*nodes, *edges])}</graph>')
    return "\n".join([*lines, "</graphml>\n"])


def tables(graphs):
    vertices = [f"{g:03},{n},{t}\n" for g, x in enumerate(graphs) for n, t in x.nodes("type")]
    edges = [
        f"{g:03},{s},{t},{w}\n" for g, x in enumerate(graphs) for s, t, w in x.edges(data="weight")
    ]
    return {
        "edges.csv": "".join(["graph_id,source,target,weight\n", *edges]),
        "nodes.csv": "".join(["graph_id,node_id,type\n", *vertices]),
    }


def tudataset(graphs):
    whole = nx.disjoint_union_all(graphs).to_directed()
    arcs = list(whole.edges(data="weight"))
    files = {
        "A": (f"{s + 1}, {t + 1}" for s, t, _ in arcs),
        "edge_attributes": (w for _, _, w in arcs),
        "graph_indicator": (g for g, graph in enumerate(graphs, 1) for _ in graph),
        "node_labels": ("pqr".index(t) for _, t in whole.nodes("type")),
    }
    return {f"S_{role}.txt": "".join(f"{x}\n" for x in lines) for role, lines in files.items()}
