"""GraphML, as Gephi and networkx read it."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from scipy.sparse import triu

from app.data.world import World
from app.models.network.graph import Graph

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="weight" for="edge" attr.name="weight" attr.type="double"/>
"""


def write_graphml(world: World, graph: Graph) -> Iterator[str]:
    """The document, line by line. A node's id is the user's, and its label their name if they have one."""
    ids, names = (
        [NOT_IN_XML.sub("\ufffd", text) for text in world.users.text(column, graph.users)] for column in ("id", "name")
    )
    quoted = [quoteattr(user) for user in ids]
    yield f'{OPENING}<graph edgedefault="{"directed" if graph.directed else "undirected"}">\n'
    for attribute, user, name in zip(quoted, ids, names, strict=True):
        yield f'<node id={attribute}><data key="label">{escape(name or user)}</data></node>\n'
    links = graph.weights.tocoo() if graph.directed else triu(graph.weights)
    for source, target, weight in zip(links.row.data, links.col.data, links.data.data, strict=True):
        yield f'<edge source={quoted[source]} target={quoted[target]}><data key="weight">{weight:.7g}</data></edge>\n'
    yield "</graph>\n</graphml>\n"
