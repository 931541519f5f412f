"""State as JSON and arrays, and back. Unlike pickle, it can only fill in the fields of known classes."""

import dataclasses
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from workbench.batch import Batch
from workbench.errors import WorkbenchError, explain
from workbench.learner import Model
from workbench.plugin import Plugin
from workbench.registry import registry
from workbench.running.isolation import RemoteModel
from workbench.saving.archive import DAMAGE, VERSION, Arrays
from workbench.saving.class_names import UnknownClassError, UnsavableError, saved_class, saved_name
from workbench.schema import Column, Schema
from workbench.state import Converts, Expect, Stateful, parts_of

_RECORDS = {record.__name__: record for record in (Schema, Column, Batch)}


class StateEncoder:
    """Lists stay lists; everything else but scalars becomes a dict whose first key says what it is."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._shared: dict[int, tuple[int, object]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, RemoteModel):
            if value.unsavable:
                raise UnsavableError(value.unsavable)
            value = value.actual()
        if isinstance(value, np.generic):
            return {"scalar": self._array(np.asarray(value))}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return {"tuple": saved_name(type(value)), "fields": self._fields(value._asdict())}
        if type(value) is tuple:
            return {"items": [self.encode(item) for item in value]}
        if type(value) is list:
            return [self.encode(item) for item in value]
        if type(value) is dict:
            return {"pairs": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        if isinstance(value, Plugin):
            return {"plugin": value.kind, "recipe": value.to_data()}
        if id(value) not in self._shared:
            encoded = self._object(value)
            self._shared[id(value)] = len(self._shared), value
            return encoded
        return {"same": self._shared[id(value)][0]}

    def _object(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"objects": [self.encode(item) for item in value.flat], "shape": value.shape}
            return {"array": self._array(value)} | ({"aligned": True} if value.dtype.isalignedstruct else {})
        if isinstance(value, Stateful):
            return {"state": saved_name(type(value)), "fields": self._fields(value.saved_attributes())}
        if type(value) in _RECORDS.values():
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {"record": type(value).__name__, "fields": self._fields(fields)}
        raise UnsavableError(
            f"It holds a {type(value).__name__} from {type(value).__module__.split('.')[0]}."
        )

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(item) for name, item in fields.items()}

    def _array(self, array: np.ndarray) -> int:
        self._arrays.append(array)
        return len(self._arrays) - 1


class Unavailable(NamedTuple):
    """In place of a model that needs a plugin or a library which is not installed."""

    reason: str


class StateDecoder:
    def __init__(self, arrays: Arrays, version: int = VERSION) -> None:
        self._arrays, self._version = arrays, version
        self._shared: list[Any] = []
        self._lacks: list[str] = []
        self._class = cache(saved_class)

    def decode(self, data: Any) -> Any:
        """The state, converted from the file's format and checked."""
        value = self.unchecked(data)
        if self._lacks:
            raise UnknownClassError(self._lacks[0])
        check(value)
        return value

    def unchecked(self, data: Any) -> Any:
        """The state, of which no part may be used before it is given to `check`."""
        match data:
            case list():
                return [self.unchecked(item) for item in data]
            case {"scalar": index}:
                return self._arrays[index][()]
            case {"tuple": name, "fields": fields}:
                return self._instance(name, tuple, fields)
            case {"items": items}:
                return tuple(self.unchecked(items))
            case {"pairs": pairs}:
                return dict(self.unchecked(pairs))
            case {"plugin": kind, "recipe": recipe}:
                try:
                    return registry().get(kind, recipe["use"]).model_validate(recipe)
                except ValueError as error:
                    return self._lacking(error)
            case {"same": index}:
                return self._shared[index]
            case dict():
                self._shared.append(value := self._object(data))
                return value
        return data

    def _object(self, data: dict[str, Any]) -> Any:
        match data:
            case {"array": index, "aligned": True}:
                return _as_aligned(self._arrays[index])
            case {"array": index}:
                return self._arrays[index]
            case {"objects": items, "shape": shape}:
                return np.fromiter(self.unchecked(items), object, len(items)).reshape(shape)
            case {"record": name, "fields": fields}:
                return _RECORDS[name](**self._fields(fields))
        return self._instance(data["state"], Stateful, data["fields"])

    def _instance(self, name: str, base: type, saved: dict[str, Any]) -> Any:
        lacked = len(self._lacks)
        try:
            kind = self._class(name, base, tuple(saved))
        except UnknownClassError as error:
            self._fields(saved)  # Later parts of the file may refer to these.
            return self._lacking(error)
        fields = self._fields(saved)
        if kind is SimpleNamespace:
            return SimpleNamespace(**fields)
        if base is tuple:
            fields = kind.converted(fields, self._version) if isinstance(kind, Converts) else fields
            return kind._make(fields.get(field, kind._field_defaults.get(field)) for field in kind._fields)
        if len(self._lacks) > lacked and issubclass(kind, Model):
            return Unavailable(self._lacks[lacked])
        state: Stateful = object.__new__(kind)
        vars(state).update(fields)
        try:
            state.after_loading(self._version)
        except WorkbenchError as error:
            return self._lacking(error)
        return state

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.unchecked(item) for name, item in fields.items()}

    def _lacking(self, error: Exception) -> Unavailable:
        self._lacks.append(explain(error))
        return Unavailable(self._lacks[-1])


class DamagedStateError(ValueError):
    """Saved state that is not as its class declares."""


def check(value: Any) -> None:
    """Hold each Stateful object in the value to its `check_state`, from the inside out."""
    outermost = [part for part in parts_of([value]) if isinstance(part, Stateful)]
    for state in reversed([state for outer in outermost for state in (outer, *outer.nested())]):
        try:
            with np.errstate(all="ignore"):
                state.check_state(Expect())
        except DAMAGE as error:
            raise DamagedStateError(f"{type(state).__name__}: {error}") from error


def _as_aligned(records: np.ndarray) -> np.ndarray:
    """NumPy's files lose this mark, and without it every kernel would be compiled again for the records."""
    fields: Any = {name: field[:2] for name, field in (records.dtype.fields or {}).items()}
    return records.view(np.dtype(fields, align=True))
