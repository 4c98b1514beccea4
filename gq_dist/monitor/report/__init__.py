"""One self-contained page about a fitted model. docs/report.md explains what it shows."""
