"""Normal numbers for kernels by the ziggurat method (Marsaglia and Tsang, 2000).

It needs no logarithm or cosine for 99 draws in 100, and generators draw dozens for each row.
"""

import math

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import inline, kernel
from workbench.randomness import Random, scramble, uniform

_LAYERS = 256
_TAIL = 3.6541528853610088
_LAYER_AREA = 0.00492867323399
_ODD_STEP = np.uint64(0x9E3779B97F4A7C15)


def _layer_edges() -> Floats:
    """The half-widths of a stack of rectangles of equal area that covers the bell, from the bottom up."""
    edges = [_LAYER_AREA / math.exp(-0.5 * _TAIL**2), _TAIL]
    while len(edges) < _LAYERS:
        edges.append(math.sqrt(-2 * math.log(_LAYER_AREA / edges[-1] + math.exp(-0.5 * edges[-1] ** 2))))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()
_HEIGHTS = np.exp(-0.5 * _EDGES**2)


@kernel
def fill_normal(random: Random, values: Floats) -> None:
    """Fill a flat array with standard normal numbers."""
    # A counter of its own stays in a register, which the state of `random` cannot.
    counter, filled = scramble(np.uint64(uniform(random) * 2.0**53)), 0
    while filled < len(values):
        counter += _ODD_STEP
        bits = scramble(counter)
        layer = np.uint8(bits)
        value = (np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer]
        if abs(value) >= _EDGES[layer + 1]:
            if layer == 0:
                value = math.copysign(_from_tail(random), value)
            else:
                height = _HEIGHTS[layer] + uniform(random) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
                if height > math.exp(-0.5 * value * value):
                    continue
        values[filled] = value
        filled += 1


@inline
def _from_tail(random: Random) -> float:
    while True:
        beyond = -math.log(1 - uniform(random)) / _TAIL
        if -2 * math.log(1 - uniform(random)) > beyond * beyond:
            return _TAIL + beyond


def normals(random: Random, *shape: int) -> Floats:
    values = np.empty(shape)
    fill_normal(random, values.reshape(-1))
    return values
