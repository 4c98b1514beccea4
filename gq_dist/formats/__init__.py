"""One module a file format, each behind the `Source` interface."""
