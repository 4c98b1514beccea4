"""Graphs as users give them, the schema that turns them into features, and their canonical form."""
