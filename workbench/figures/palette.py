"""The colours that a learner, or a class, keeps in every list, plot, table and export."""

import colorsys

# Okabe and Ito's colour-blind safe set, with its yellow and black replaced by readable ones.
_LIGHT = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#5D3A9B", "#8C6D1F")
_DARK = ("#4DA6E8", "#FF8A3D", "#2FC79A", "#E39AC4", "#F0C04A", "#A5DBF7", "#A98BE8", "#C2A878")
# These fill the gaps between those, for ordinary eyes.
_MORE_LIGHT = ("#B3123B", "#7FB800", "#1B2A49", "#D81BD8", "#00C2B8", "#1F5C1F", "#FF8C94", "#8F7BFF")
_MORE_DARK = ("#F0475F", "#A4DE3C", "#F2F2F2", "#E84FE8", "#1FE5F0", "#3D9140", "#FFC9B8", "#5C6BFF")
_GOLDEN_TURN = 0.381966

CLEAR_COLOURS = len(_LIGHT)
"""So many can be told apart at a glance. More curves than that need another cue."""
BASELINE_COLOUR = "#8A8F98"


def nth_colour(index: int, dark: bool = False) -> str:
    chosen = _DARK + _MORE_DARK if dark else _LIGHT + _MORE_LIGHT
    if index < len(chosen):
        return chosen[index]
    channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, 0.38 + 0.08 * (index % 3) + 0.14 * dark, 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
