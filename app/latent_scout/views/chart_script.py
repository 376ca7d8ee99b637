"""The script that draws figures in a browser: Vega, and each figure without its rows.

Run as a module, it writes the script to standard output.
"""

import json
import sys

import vl_convert

from latent_scout.views.figures.curves import curves_figure
from latent_scout.views.figures.diagnosis import calibration_figure, invalid_figure
from latent_scout.views.figures.latents import latents_figure
from latent_scout.views.figures.progress import solved_figure, trend_figure


def chart_script() -> str:
    figures = {
        "coverage": curves_figure({}),
        "coverageLog": curves_figure({}, log_k=True),
        "solved": solved_figure([]),
        "solvedLog": solved_figure([], log_k=True),
        "countTrend": trend_figure([], share=False),
        "shareTrend": trend_figure([], share=True),
        "latents": latents_figure([]),
        "coordinates": latents_figure([], "z₁", "z₂"),
        "invalid": invalid_figure([]),
        "calibration": calibration_figure([]),
    }
    specs = {name: figure.to_dict(validate=False) for name, figure in figures.items()}
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    # Outside a function, the bundle's own short names would clash with the page's.
    return f"(() => {{{bundle}\n}})();\nwindow.FIGURES = {json.dumps(specs)};\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(chart_script().encode())
