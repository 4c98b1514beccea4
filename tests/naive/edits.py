"""The edit distance of networkx graphs, by trying every mapping."""

from itertools import permutations, product


def partial_mappings(n, m):
    for mapping in product(range(-1, m), repeat=n):
        matched = [a for a in mapping if a >= 0]
        if len(set(matched)) == len(matched):
            yield mapping


def _cells(graph, as_arcs):
    numbers, cells = {name: i for i, name in enumerate(graph)}, {}
    for u, v, values in graph.edges(data=True):
        i, j = numbers[u], numbers[v]
        if graph.is_directed():
            keys = [(i, j)]
        else:
            keys = {(i, j), (j, i)} if as_arcs else [(min(i, j), max(i, j))]
        for key in keys:
            cells.setdefault(key, []).append(values)
    return cells


def _cheapest_pairing(old, new, insert, delete, substitute):
    def cost(a, b):
        if a is None or b is None:
            return (0 if a is None else delete(a)) + (0 if b is None else insert(b))
        return min(substitute(a, b), delete(a) + insert(b))

    size = max(len(old), len(new))
    old, new = old + [None] * (size - len(old)), new + [None] * (size - len(new))
    return min(sum(map(cost, old, order)) for order in permutations(new))


def path_cost(x, y, mapping, functions):
    """`functions` are six, in the order of `EditCosts`."""
    insert, delete, substitute, *on_edges = functions
    own, other = ([values for _, values in graph.nodes(data=True)] for graph in (x, y))
    total = sum(
        delete(v) if a < 0 else substitute(v, other[a]) for v, a in zip(own, mapping, strict=True)
    )
    total += sum(insert(v) for a, v in enumerate(other) if a not in mapping)
    as_arcs = x.is_directed() or y.is_directed()
    theirs = _cells(y, as_arcs)
    for (i, j), edges in _cells(x, as_arcs).items():
        image = mapping[i], mapping[j]
        total += _cheapest_pairing(
            edges, theirs.pop(image if as_arcs else tuple(sorted(image)), []), *on_edges
        )
    return total + sum(_cheapest_pairing([], edges, *on_edges) for edges in theirs.values())


def edit_distance(x, y, functions):
    return min(path_cost(x, y, m, functions) for m in partial_mappings(len(x), len(y)))
