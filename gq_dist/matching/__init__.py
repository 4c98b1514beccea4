"""Alignment: the search for the vertex mapping under which two graphs are closest."""
