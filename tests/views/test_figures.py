"""The figures outside a browser, as the evaluation and the notebook use them."""

import vl_convert

from latent_scout.coverage.comparison import compare
from latent_scout.coverage.curves import Curves
from latent_scout.views.figures.curves import curves_figure
from latent_scout.views.figures.latents import latents_figure


def test_figures_are_valid_and_draw_side_by_side():
    result = compare(*map(Curves.by_prompt, ({0: [1, 2], 1: [1, 2]}, {0: [1] * 3, 1: [1, 1, 2]})))
    point = {"id": 0, "x": 0.5, "y": 1.0, "label": "<b>", "status": "labelled"}
    both = curves_figure(result["curves"], saving=result["saving"]) | latents_figure([point])
    svg = vl_convert.vegalite_to_svg(both.resolve_scale(color="independent").to_dict())
    for text in ("baseline", "over 3", "&lt;b&gt;", "pending"):
        assert f">{text}</text>" in svg
