"""One kind's records in memory: a snapshot that never changes, and the changes since."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY, Kind
from app.data.index import Chains, Index
from app.data.latest import Latest
from app.data.renumbering import Renumbering
from app.data.rows import Array, Groups, Rows, concatenate, grown, last_of_each
from app.data.texts import Lookup, Texts

FEW_NAMES = 4


@dataclass(frozen=True, eq=False)
class Change:
    """Records of one kind as they stand after a write, or, if `removed`, as they stood before their deletion."""

    kind: Kind
    rows: Rows
    texts: dict[str, list[str]]
    removed: bool = False

    def renumbered(self, renumberings: Mapping[str, Renumbering]) -> "Change":
        """From the stored numbers to a world's, given the renumbering of each kind that has gaps."""
        if not renumberings:
            return self
        kinds = {field.name: field.refers for field in self.kind.references} | {"n": self.kind.name}
        columns = {
            name: renumberings[kind].to_world(vars(self.rows)[name])
            for name, kind in kinds.items()
            if kind in renumberings
        }
        return replace(self, rows=self.rows.replace(**columns))


@dataclass(frozen=True, eq=False)
class Frame:
    """One kind's records in a snapshot, sorted by key. A row's texts are at its `text_row`."""

    rows: Rows
    texts: dict[str, Texts]
    indexes: dict[str, Index] = field(default_factory=dict)
    lookup: Lookup | None = None

    @classmethod
    def build(cls, kind: Kind, rows: Rows, texts: dict[str, list[str]]) -> "Frame":
        order = np.lexsort([vars(rows)[name] for name in (["n"] if kind.numbered else kind.key[::-1])])
        rows = rows[order]
        packed = {name: Texts.pack(column[k] for k in order.tolist()) for name, column in texts.items()}
        if packed:
            rows = rows.replace(text_row=np.arange(len(rows), dtype=np.int32))
        indexes = {reference.name: Index.build(vars(rows)[reference.name]) for reference in kind.references}
        return cls(rows, packed, indexes, Lookup.build(packed["id"]) if kind.numbered else None)

    @classmethod
    def empty(cls, kind: Kind) -> "Frame":
        rows = Rows(**{name: np.empty(0, dtype) for name, dtype in kind.dtypes.items()})
        return cls.build(kind, rows, {name: [] for name in kind.texts})


class Table:
    """What link tables and entity tables share. One thread applies changes while others read."""

    rows: Rows

    def __init__(self, kind: Kind, frame: Frame) -> None:
        self.kind = kind
        self.frame = frame
        self.rows = frame.rows
        self.version = 0
        """Rises with every change, so that what is computed from the table can be cached."""
        self._lock = threading.Lock()
        self._chains = {reference.name: Chains() for reference in kind.references}
        self._later_texts: dict[str, list[str]] = {name: [] for name in kind.texts}
        self._log = {name: column[:0].copy() for name, column in vars(frame.rows).items()}
        self._log["removed"] = np.empty(0, bool)
        self.changes = 0
        """How many rows `recent` has."""
        self._snapshot_size = len(frame.rows)
        self.empty = not self._snapshot_size
        """Whether it has had no row at all, in the snapshot or since."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def recent(self) -> Rows:
        """Every row written or `removed` since the snapshot, oldest first. A key may recur."""
        with self._lock:
            return Rows(**self._log)[: self.changes]

    def texts(self, column: str, rows: Rows) -> list[str]:
        return self.frame.texts[column].take(rows.text_row, self._later_texts[column])

    def changed(self, column: str, key: int) -> bool:
        """Whether a row with this reference was written or removed since the snapshot."""
        return self.changes > 0 and key in self._chains[column]

    def counts(self, column: str, keys: Array) -> NDArray[np.int64]:
        """Roughly how many rows refer to each key: every change since the snapshot adds one."""
        starts, later = self.index(column).starts, self._chains[column].lengths
        counts = starts.take(keys + 1, mode="clip") - starts.take(keys, mode="clip")
        if len(later):
            counts += later.take(keys, mode="clip") * ((keys >= 0) & (keys < len(later)))
        return counts

    def count(self, column: str, key: int) -> int:
        """`counts` for one key, in a fraction of the time."""
        starts, later = self.index(column).starts, self._chains[column].lengths
        stored = starts.item(key + 1) - starts.item(key) if 0 <= key < len(starts) - 1 else 0
        return stored + (later.item(key) if 0 <= key < len(later) else 0)

    def by(self, column: str, keys: Array, latest: Latest | None = None) -> Groups:
        """The current rows whose reference `column` is each of `keys`, in the order of the records' keys."""
        keys = np.ascontiguousarray(keys, np.int32)
        starts, positions = self.index(column).find_all(keys)
        if latest:
            starts, positions = latest.choose(starts, positions, self.frame.rows)
        stored = Groups(starts, self.frame.rows[positions])
        if not self.changes:
            return stored
        with self._lock:
            starts, positions = self._chains[column].find_all(keys)
            log = Rows(**self._log)  # Rows that are in the log never change.
        if latest:
            starts, positions = latest.choose(starts, positions, log)
        if not (len(positions) or self.kind.numbered):  # A numbered record may have gone over to another key.
            return stored
        return self._merge(column, keys, stored, Groups(starts, log[positions]))

    def of(self, column: str, key: int) -> Rows:
        """The current rows whose reference `column` is `key`."""
        return self.by(column, np.array([key], np.int32)).rows

    def values(self, column: str, key: int, wanted: str) -> Array:
        """One column of `of(column, key)`, in any order, and perhaps with repeats."""
        return vars(self.of(column, key))[wanted]

    def with_rows(self, rows: Rows) -> Self:
        """A table of these rows, which come from this table's snapshot, in its order."""
        return type(self)(self.kind, replace(self.frame, rows=rows, indexes={}))

    def apply(self, change: Change) -> None:
        rows, first = change.rows, self.changes
        end = first + len(rows)
        if self.kind.texts:
            rows = rows.replace(
                text_row=np.arange(first, end, dtype=np.int32) + len(self.frame.texts[self.kind.texts[0]])
            )
        with self._lock:
            for name, later in self._later_texts.items():
                later += change.texts[name]
            for name, column in (*vars(rows).items(), ("removed", change.removed)):
                self._log[name] = grown(self._log[name], end)
                self._log[name][first:end] = column
            for name, chains in self._chains.items():
                chains.extend(vars(rows)[name])
            self._overwrite(rows, change)
            self.changes, self.empty = end, self.empty and not end
            self.version += 1

    def index(self, column: str) -> Index:
        """Of the snapshot's rows."""
        if column not in self.frame.indexes:
            self.frame.indexes[column] = Index.build(vars(self.frame.rows)[column])
        return self.frame.indexes[column]

    def _merge(self, column: str, keys: Array, stored: Groups, logged: Groups) -> Groups:
        raise NotImplementedError

    def _overwrite(self, rows: Rows, change: Change) -> None:
        """Bring `self.rows` up to date, in a table that keeps it so."""


class LinkTable(Table):
    """Records that are known by what they link, such as ratings. `rows` is the snapshot; `by` and `of` are current."""

    def __init__(self, kind: Kind, frame: Frame) -> None:
        super().__init__(kind, frame)
        self._rest_of_key = {column: [name for name in kind.key if name != column] for column in self._chains}

    def of(self, column: str, key: int) -> Rows:
        if self.changed(column, key):
            return super().of(column, key)
        return self.rows[self.index(column).find(key).astype(np.intp)]

    def values(self, column: str, key: int, wanted: str) -> Array:
        """`wanted` must be part of the key, so that a row that was written again still has its value."""
        stored = self.index(column).pick(key, vars(self.rows)[wanted])
        if not self.changed(column, key):
            return stored
        with self._lock:
            positions = self._chains[column].find(key)
            logged, removed = self._log[wanted][positions], self._log["removed"][positions]
        return super().values(column, key, wanted) if removed.any() else np.concatenate([stored, logged])

    def versions(self, column: str, key: int) -> Rows:
        """The keys of `of(column, key)` before they are merged, which takes a sort: the snapshot's, then those
        written or `removed` since, oldest first."""
        stored, changed, names = self.index(column).find(key), self.changed(column, key), self._rest_of_key[column]
        parts = []
        if len(stored) or not changed:
            columns, stored = vars(self.rows), stored.astype(np.intp)
            parts.append(Rows(**{name: columns[name][stored] for name in names}, removed=np.zeros(len(stored), bool)))
        if changed:
            with self._lock:
                logged = self._chains[column].find(key)
                parts.append(Rows(**{name: self._log[name][logged] for name in (*names, "removed")}))
        return concatenate(parts) if len(parts) > 1 else parts[0]

    def where(self, keep: Array) -> "LinkTable":
        return self.with_rows(self.rows[keep])

    def _merge(self, column: str, keys: Array, stored: Groups, logged: Groups) -> Groups:
        rows = concatenate([stored.rows, logged.rows])
        owners = np.concatenate([stored.owners, logged.owners])
        removed = np.concatenate([np.zeros(len(stored.rows), bool), logged.rows.removed])
        latest = last_of_each(owners, *(vars(rows)[name] for name in self._rest_of_key[column]))
        latest = latest[~removed[latest]]
        return Groups.collect(owners[latest], rows[latest], len(keys))


class EntityTable(Table):
    """Records with ids, such as users. `rows` is current, and row n is the record numbered n.

    A deleted record keeps its row, with `present` false and every field at its default.
    """

    def __init__(self, kind: Kind, frame: Frame) -> None:
        super().__init__(kind, frame)
        self._columns: dict[str, Array] = {}
        self._later_numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        """The number of the record with this id, or NOBODY."""
        assert self.frame.lookup is not None
        number = self._later_numbers.get(name)
        if number is None:
            number = self.frame.lookup.find(name, self.frame.texts["id"])
        if number == NOBODY or (row := self.rows.text_row.item(number)) < self._snapshot_size:
            return number
        return number if self._later_texts["id"][row - self._snapshot_size] == name else NOBODY  # It may be deleted.

    def existing(self, name: str) -> int:
        """`number`, or NOBODY for a record that was only named, and is not present."""
        number = self.number(name)
        return number if number != NOBODY and self.rows.present[number] else NOBODY

    def numbers(self, names: Iterable[str]) -> NDArray[np.int32]:
        """`number` of each. Most are found together, at a fraction of the cost."""
        assert self.frame.lookup is not None
        names = list(names)
        if len(names) < FEW_NAMES or not self._snapshot_size:
            return np.fromiter(map(self.number, names), np.int32)
        found = self.frame.lookup.likeliest(names)
        for row, guessed in enumerate(self.names(found)):
            if guessed != names[row]:
                found[row] = self.number(names[row])
        return found

    def names(self, numbers: Array | Sequence[int]) -> list[str]:
        return self.text("id", numbers)

    def text(self, column: str, numbers: Array | Sequence[int]) -> list[str]:
        """A text field of the records with these numbers."""
        return self.frame.texts[column].take(self.rows.text_row.take(numbers), self._later_texts[column])

    def where(self, keep: Array) -> "EntityTable":
        """The same numbering, in which the records left out are absent and refer to nothing."""
        columns = vars(self.rows)
        cleared = {name: np.where(keep, columns[name], np.int32(NOBODY)) for name in self._chains}
        return self.with_rows(self.rows.replace(present=self.rows.present & keep, **cleared))

    def _merge(self, column: str, keys: Array, stored: Groups, logged: Groups) -> Groups:
        owners, numbers = np.concatenate([stored.owners, logged.owners]), np.concatenate([stored.rows.n, logged.rows.n])
        found = last_of_each(owners, numbers)
        found = found[vars(self.rows)[column][numbers[found]] == keys[owners[found]]]
        return Groups.collect(owners[found], self.rows[numbers[found]], len(keys))

    def _overwrite(self, rows: Rows, change: Change) -> None:
        size = max(len(self.rows), int(rows.n.max(initial=-1)) + 1)
        for name, values in vars(rows).items():
            column = self._columns[name] if name in self._columns else vars(self.frame.rows)[name].copy()
            self._columns[name] = grown(column, size)
            self._columns[name][rows.n] = values
        self.rows = Rows(**self._columns)[:size]
        self._later_numbers.update(zip(change.texts["id"], rows.n.tolist(), strict=True))
