"""The `gq` command."""
