"""Sizes past which input is refused. All are well above real use."""

MAX_ORDER = 4096
MAX_ATTRIBUTE_WIDTH = 65_536
MAX_ATTRIBUTES = 1024  # named attributes of vertices, and as many of edges
MAX_METADATA = 16_384  # columns, as in Excel
MAX_MAGNITUDE = 1e100  # squares and their sums stay finite
MAX_LABELS = 1 << 18  # of one category; a text attribute with more is stored, but cannot count
