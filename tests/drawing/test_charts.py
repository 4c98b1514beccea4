import numpy as np
import pytest

from gq_dist.drawing import Series, line_chart
from tests.drawing.reading import HOSTILE, elements, words


def test_points_lie_at_the_ticks_of_their_values():
    svg = line_chart([Series("", [1, 2, 3, 4], [30, 20, np.nan, 10])], "k", "distortion")
    ticks = {each.text: each for each in elements(svg, "text")}
    for dot, (x, y) in zip(
        elements(svg, "circle"), [["1", "30"], ["2", "20"], ["4", "10"]], strict=True
    ):
        assert float(dot.get("cx")) == pytest.approx(float(ticks[x].get("x")), abs=1)
        assert float(dot.get("cy")) == pytest.approx(float(ticks[y].get("y")) - 4, abs=1)


@pytest.mark.parametrize("values", [[], [0], [5.5], [1e-30, 2e-30], [1e30, 1e30], [1, 1 + 1e-15]])
def test_any_range_gets_a_few_different_ticks(values):
    svg = line_chart([Series("", range(len(values)), values)], "x", "y")
    ticks = [each.text for each in elements(svg, "text") if each.get("text-anchor") == "end"]
    assert 2 <= len(set(ticks)) == len(ticks) <= 8


def test_large_values_get_short_ticks_and_a_unit():
    found = words(line_chart([Series("", [1, 2], [3.25e10, 3.5e10])], "x", "y"))
    assert {"3.25", "3.5", "y (× 1e10)"} <= set(found)


def test_users_text_stays_text():
    svg = line_chart([Series(HOSTILE, [1], [1], [HOSTILE])], HOSTILE, HOSTILE)
    assert sum(each.startswith("</title></svg><script>") for each in words(svg)) == 4
