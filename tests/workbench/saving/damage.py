"""Saved state, and the ways in which one of its arrays or counts can be wrong."""

import json

import numpy as np

from workbench.saving.codec import StateEncoder

WRONG_NUMBERS = (-1, -(10**8), 0, 1, 3, 200, 10**8, 2**31 - 1, np.nan, np.inf)
WRONG_FORMS = ("shorter", "narrower", "empty", "flat", "other type", "shuffled", "transposed")
DAMAGES = (*WRONG_FORMS, *WRONG_NUMBERS)


def encoded(state):
    arrays = []
    return json.loads(json.dumps(StateEncoder(arrays).encode(state))), arrays


def places(data, path=()):
    """Each array and whole number in encoded state: its holder, its key, and a name by class and field."""
    match data:
        case {"record": "Schema" | "Column"} | {"same": _} | {"plugin": _}:
            return
        case {"state": str(kind), "fields": fields}:
            data, path = fields, (kind,)
        case {"fields": fields}:
            data = fields
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        here = (*path, key) if isinstance(key, str) else path
        if type(item) is int or (isinstance(item, dict) and [*item][:1] in (["array"], ["scalar"])):
            yield data, key, ".".join(here)
        elif isinstance(item, list | dict):
            yield from places(item, here)


def damage(holder, key, arrays, how, random):
    if type(holder[key]) is int:
        holder[key] = how if how in WRONG_NUMBERS else holder[key] + int(random.choice([-1, 1]))
    else:
        index, *_ = holder[key].values()
        arrays[index] = _damaged(arrays[index].copy(), how, random)


def _damaged(array, how, random):
    if not array.size:
        return np.ones(3, array.dtype)
    match how:
        case "shorter" | "empty" if array.ndim:
            return array[: len(array) // 2 if how == "shorter" else 0]
        case "narrower" if array.ndim:
            return np.ascontiguousarray(array[..., :-1])
        case "flat":
            return array.reshape(-1) if array.ndim != 1 else array[None]
        case "transposed":
            return array.T
        case "shuffled" if array.ndim:
            return random.permutation(array)
        case str():
            return np.zeros(array.shape, np.int16)
    cells = array[random.choice(array.dtype.names)] if array.dtype.names else array
    # All cells, or one of the first, which are the likeliest to be in use.
    chosen = ... if random.random() < 0.5 else tuple(random.integers(min(size, 4)) for size in cells.shape)
    with np.errstate(invalid="ignore"):
        cells[chosen] = np.array(how).astype(cells.dtype)
    return array
