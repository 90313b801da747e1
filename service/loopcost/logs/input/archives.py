"""Turn a file into its bytes, a few at a time, whether it is plain, gzip or zstd. Its first bytes tell which."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from loopcost.core.refusals import Invalid, TooLarge

CHUNK_BYTES = 1 << 18  # Smaller chunks are slower, and larger ones are no faster.
MAX_UNPACKED_BYTES = 1 << 30
MAX_RATIO = 500  # Logs shrink 5 to 50 times. A file that is made to fill the memory shrinks 1,000 times or more.
_ANY_RATIO_BYTES = 32 << 20
_MAX_WINDOW_BYTES = 32 << 20
_GZIP = b"\x1f\x8b"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # A frame, or the frame to skip that pzstd starts with.
OTHER_ARCHIVE = re.compile(  # zip, xz, bzip2, 7z, rar, lz4 and tar
    rb"(?s)PK\x03\x04|\xfd7zXZ|BZh\d1AY|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|.{257}ustar[ \0]"
)
UNPACK_IT = "it is an archive. Unpack it first, or save a spreadsheet as CSV"


def is_archive(start: bytes) -> bool:
    return start.startswith((_GZIP, *_ZSTD))


def chunks_of(stream: IO[bytes], advance: Callable[[int], None] | None = None) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES):
        if advance:
            advance(len(chunk))
        yield chunk


def unpacked(chunks: Iterator[bytes], max_bytes: int | None = None) -> Iterator[bytes]:
    """A cut or corrupt archive gives what it can before it raises a refusal."""
    first, max_bytes = next(chunks, b""), max_bytes or MAX_UNPACKED_BYTES
    chunks = chain([first], chunks)
    if not is_archive(first):
        return chunks
    # A decompressor gives all that its input unpacks to, so it is fed only as much as can unpack to about 4 MB.
    if first.startswith(_GZIP):
        return _unpack(chunks, partial(zlib.decompressobj, zlib.MAX_WBITS | 16), zlib.error, 4096, max_bytes)
    import zstandard  # Most logs have no use for it, and it is slow to load.

    start = zstandard.ZstdDecompressor(max_window_size=_MAX_WINDOW_BYTES).decompressobj
    return _unpack(chunks, start, zstandard.ZstdError, 128, max_bytes)


def _unpack(
    chunks: Iterable[bytes], start: Callable[[], Any], fault: type[Exception], step: int, max_bytes: int
) -> Iterator[bytes]:
    unpacker, packed_bytes, unpacked_bytes = start(), 0, 0
    for chunk in chunks:
        for offset in range(0, len(chunk), step):
            packed = chunk[offset : offset + step]
            packed_bytes += len(packed)
            while packed:
                if unpacker.eof:  # Archives that were joined with `cat` are one archive.
                    unpacker = start()
                try:
                    data = unpacker.decompress(packed)
                except fault as error:
                    raise Invalid("invalid_log", f"it cannot be unpacked ({error})", "body") from None
                packed = unpacker.unused_data if unpacker.eof else b""
                if data:
                    unpacked_bytes += len(data)
                    _check_size(packed_bytes, unpacked_bytes, max_bytes)
                    yield data
    if not unpacker.eof:
        raise Invalid("invalid_log", "it is cut short", "body")


def _check_size(packed_bytes: int, unpacked_bytes: int, max_bytes: int) -> None:
    if unpacked_bytes > max_bytes:
        limit = f"{max_bytes >> 20:,} MB"
    elif unpacked_bytes > max(_ANY_RATIO_BYTES, MAX_RATIO * packed_bytes):
        limit = f"{MAX_RATIO} times its size"
    else:
        return
    raise TooLarge("too_large", f"it unpacks to more than {limit}; unpack it first, and run `loopcost usage`", "body")
