"""Price tables in a folder."""

import os
from datetime import UTC, datetime
from pathlib import Path

from loopcost.prices.table import version_of
from loopcost.store.protocol import Conflict, Stored, StoreError

_LOCK_SECONDS = 10


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, key: str) -> Stored | None:
        try:
            data = (self._folder / key).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StoreError(f"Cannot read {key}: {error.strerror}.") from error
        return Stored(data=data, tag=version_of(data))

    def write(self, key: str, data: bytes, replacing: str | None) -> str:
        from filelock import FileLock  # Only publishers write, so the API's zip goes without it.

        path = self._folder / key
        draft = self._folder / ".draft"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # The system frees this lock when its holder dies, so a killed publisher blocks nobody.
            with FileLock(self._folder / ".lock", timeout=_LOCK_SECONDS):
                existing = self.read(key)
                if (existing.tag if existing else None) != replacing:
                    raise Conflict(f"{key} was changed by someone else.")
                with draft.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
        except OSError as error:
            raise StoreError(f"Cannot write {key}: {error}.") from error
        return version_of(data)

    def written(self, folder: str) -> dict[str, datetime]:
        try:
            times = {path.name: path.stat().st_mtime for path in (self._folder / folder).iterdir()}
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not (self._folder / folder).exists():
                return {}
            raise StoreError(f"Cannot list {folder}: {error.strerror}.") from error
        return {f"{folder}/{name}": datetime.fromtimestamp(seconds, UTC) for name, seconds in times.items()}
