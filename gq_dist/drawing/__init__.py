"""Graphs and alignments as SVG."""

from gq_dist.drawing.charts import Series, line_chart
from gq_dist.drawing.pictures import alignment_svg, codebook_svg, gallery_svg, graph_svg

__all__ = ["Series", "alignment_svg", "codebook_svg", "gallery_svg", "graph_svg", "line_chart"]
