"""Compresses the benchmark's inputs as they are generated, at zlib's fastest level."""

import struct
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

LEVEL = 1
BGZF_CONTENT = 0xFF00
SLAB = 1024 * BGZF_CONTENT


def slabs(source: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: source.read(SLAB), b"")


def write_gzip(source: IO[bytes], out: IO[bytes]) -> None:
    stream = zlib.compressobj(LEVEL, wbits=31)
    out.writelines(map(stream.compress, slabs(source)))
    out.write(stream.flush())


def bgzf_block(content: bytes) -> bytes:
    stream = zlib.compressobj(LEVEL, wbits=-15)
    data = stream.compress(content) + stream.flush()
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\6\0BC\2\0" + struct.pack("<H", len(data) + 25)
    return header + data + struct.pack("<II", zlib.crc32(content), len(content))


def write_bgzf(source: IO[bytes], out: IO[bytes]) -> None:
    with ThreadPoolExecutor() as pool:
        for slab in slabs(source):
            parts = (slab[at : at + BGZF_CONTENT] for at in range(0, len(slab), BGZF_CONTENT))
            out.writelines(pool.map(bgzf_block, parts))
    out.write(bgzf_block(b""))


WRITERS = {"gzip": write_gzip, "bgzf": write_bgzf}
