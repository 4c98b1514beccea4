"""Displays of a job's events. They listen; the loops do not know them."""
