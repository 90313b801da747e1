"""What a place to keep price tables must offer, and the layout that is kept in it.

`current.json` names the current version, and `tables/<version>.json` holds each version.
"""

import re
from datetime import datetime
from typing import Literal, Protocol

import msgspec
from msgspec import Struct

from loopcost.prices.catalog import Catalog, bundled_catalog
from loopcost.prices.table import UnreadableTable, version_of

POINTER_KEY = "current.json"
Action = Literal["bundled", "import", "publish", "refresh", "rollback"]


class StoreError(Exception):
    """The store could not be read or written."""


class Conflict(StoreError):
    """Someone else wrote the object first."""


class Stored(Struct, frozen=True):
    data: bytes
    tag: str  # Changes whenever the data does.


class Store(Protocol):
    def read(self, key: str) -> Stored | None:
        """None if there is no such object."""

    def write(self, key: str, data: bytes, replacing: str | None) -> None:
        """Write all of it or nothing. Raise Conflict unless the object has that tag or, with None, is absent."""


class Release(Struct, frozen=True):
    """One change of the current version."""

    version: str
    at: datetime
    action: Action


class Pointer(Struct, frozen=True):
    history: tuple[Release, ...]  # Newest first.
    held: tuple[str, ...] = ()  # The price lists that were rolled back. The daily refresh leaves them alone.

    def __post_init__(self) -> None:
        if not self.history or not all(is_version(release.version) for release in self.history):
            raise ValueError("it must name a version")

    @property
    def current(self) -> Release:
        return self.history[0]


def is_version(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", text))


def table_key(version: str) -> str:
    return f"tables/{version}.json"


def decode_pointer(data: bytes) -> Pointer:
    try:
        return msgspec.json.decode(data, type=Pointer)
    except (ValueError, RecursionError) as error:
        raise StoreError(
            f"{POINTER_KEY} is corrupt: {error}. `loopcost prices rollback VERSION` writes a new one."
        ) from None


def read_catalog(store: Store | None, version: str) -> Catalog | None:
    """None if neither the store nor the package holds that version."""
    if not is_version(version):
        return None
    stored = store.read(table_key(version)) if store else None
    if stored is None:
        return bundled_catalog() if bundled_catalog().version == version else None
    if version_of(stored.data) != version:
        raise StoreError(f"{table_key(version)} is corrupt: its content does not match its name.")
    try:
        return Catalog.from_bytes(stored.data)
    except UnreadableTable as error:
        raise StoreError(f"{table_key(version)}: {error}") from None
