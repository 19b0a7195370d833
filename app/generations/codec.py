"""A tree of dataclasses and arrays as one file, without pickle.

The file holds the arrays, then JSON that describes the tree, then the length of that JSON.
"""

import dataclasses
import hashlib
import json
import mmap
import pkgutil
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse as sp

from app.data.rows import Array, Rows
from app.errors import FitError

ALIGNMENT = 64
SPARSE = {kind.__name__: kind for kind in (sp.csr_array, sp.csr_matrix, sp.csc_array, sp.csc_matrix)}
SEQUENCES: dict[str, type] = {"list": list, "tuple": tuple}


def dump(value: Any, file: IO[bytes], *, finite: bool = False) -> str:
    """Write a value and return the file's digest. With `finite`, refuse NaN and infinity."""
    writer = _Writer(file, finite)
    tree = json.dumps(writer.describe(value)).encode()
    writer.write(tree + len(tree).to_bytes(8))
    return writer.hash.hexdigest()


def load(path: Path) -> Any:
    """Map a file. Processes share its pages until one of them writes to an array."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    return _build(json.loads(content[-8 - int.from_bytes(content[-8:]) : -8]), content)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Writer:
    def __init__(self, file: IO[bytes], finite: bool) -> None:
        self.file, self.finite = file, finite
        self.hash = hashlib.sha256()
        self.written: dict[int, tuple[Array, list[Any]]] = {}

    def write(self, content: Any) -> None:
        self.file.write(content)
        self.hash.update(content)

    def describe(self, value: Any) -> Any:
        """A scalar stands for itself; anything else is a list that starts with its type."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float):
            self._check(np.array(value))
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            return self._describe_array(value)
        if type(value) in SPARSE.values():
            return [type(value).__name__, self.describe([value.data, value.indices, value.indptr]), value.shape]
        if type(value) in SEQUENCES.values():
            return [type(value).__name__, [self.describe(element) for element in value]]
        if isinstance(value, dict):
            return ["dict", [[self.describe(key), self.describe(element)] for key, element in value.items()]]
        name = f"{type(value).__module__}:{type(value).__qualname__}"
        return [name, {field: self.describe(getattr(value, field)) for field in _fields(value)}]

    def _describe_array(self, array: Array) -> list[Any]:
        if id(array) not in self.written:
            self._check(array)
            self.write(bytes(-self.file.tell() % ALIGNMENT))
            self.written[id(array)] = array, ["array", array.dtype.str, array.shape, self.file.tell()]
            self.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8))
        return self.written[id(array)][1]

    def _check(self, array: Array) -> None:
        if self.finite and array.dtype.kind == "f" and not np.isfinite(array).all():
            raise FitError("the fit produced NaN or infinity")


def _fields(value: Any) -> list[str]:
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value) if field.init]
    return list(vars(value) if isinstance(value, Rows) else value._fields)


def _build(tree: Any, content: mmap.mmap) -> Any:
    match tree:
        case ["array", dtype, shape, offset]:
            return np.frombuffer(content, dtype, int(np.prod(shape)), offset).reshape(shape)
        case ["dict", pairs]:
            return {_build(key, content): _build(value, content) for key, value in pairs}
        case [name, elements] if name in SEQUENCES:
            return SEQUENCES[name](_build(element, content) for element in elements)
        case [name, arrays, shape]:
            return SPARSE[name](tuple(_build(arrays, content)), shape=tuple(shape))
        case [name, fields]:
            return _data_class(name)(**{field: _build(value, content) for field, value in fields.items()})
    return tree


def _data_class(name: str) -> Any:
    """Only Kith's own plain containers are ever constructed from a file."""
    found = pkgutil.resolve_name(name) if name.startswith("app.") else None
    if not (found is Rows or dataclasses.is_dataclass(found) or hasattr(found, "_fields")):
        raise TypeError(f"{name} is not one of Kith's data classes")
    return found
