"""The colours that a learner keeps in every list, plot, table and export."""

# Okabe and Ito's colour-blind safe set, with its yellow and black replaced by readable ones.
_LIGHT = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#5D3A9B", "#8C6D1F")
_DARK = ("#4DA6E8", "#FF8A3D", "#2FC79A", "#E39AC4", "#F0C04A", "#A5DBF7", "#A98BE8", "#C2A878")

BASELINE_COLOUR = "#8A8F98"


def learner_colour(index: int, dark: bool = False) -> str:
    colours = _DARK if dark else _LIGHT
    return colours[index % len(colours)]
