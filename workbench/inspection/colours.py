"""The colours of classes and of predicted numbers."""

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats
from workbench.figures.palette import nth_colour

# Blue to orange through grey: safe for the colour-blind, and visible on white and on black.
_RAMP = np.array([(20, 110, 200), (110, 170, 220), (170, 170, 170), (240, 170, 90), (220, 85, 10)])


def ramp(count: int) -> list[str]:
    """Colours from low to high."""
    places, stops = np.linspace(0, 1, count), np.linspace(0, 1, len(_RAMP))
    return [_hex(rgb) for rgb in np.column_stack([np.interp(places, stops, each) for each in _RAMP.T])]


class Colouring:
    """Gives each class its colour, or numbers theirs along the span of some values."""

    def __init__(self, classes: tuple[str, ...], values: Floats) -> None:
        self.classes = classes
        known = values[np.isfinite(values)]
        self.low, self.high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        self._ramp = ramp(17)

    def codes(self, values: Floats) -> NDArray[np.intp]:
        """For class codes or numbers, what `colour` takes."""
        if self.classes:
            return values.astype(np.intp)
        shares = (values - self.low) / (self.high - self.low) if self.high > self.low else values * 0 + 0.5
        return np.rint(np.clip(np.nan_to_num(shares), 0, 1) * (len(self._ramp) - 1)).astype(np.intp)

    def colour(self, code: int, dark: bool = False) -> str:
        return nth_colour(code, dark) if self.classes else self._ramp[code]


def _hex(channels: Floats) -> str:
    return "#" + "".join(f"{round(channel):02x}" for channel in channels)
