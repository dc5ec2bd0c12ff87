"""Compresses bytes as other programs do. usage: squeeze.py FORM [PART_SIZE] <IN >OUT"""

import gzip
import io
import shutil
import struct
import subprocess
import sys
import zlib


def parts(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)] or [b""]


def named_gzip(data, _size):
    out = io.BytesIO()
    with gzip.GzipFile("a table.csv", "wb", 1, out) as file:
        file.write(data)
    return out.getvalue()


def members(data, size):
    return b"".join(gzip.compress(part, 1) for part in parts(data, size))


def bgzf(data, size):
    """As the SAM specification has it: a gzip member's extra field gives its size less one."""
    blocks = []
    for part in [*parts(data, min(size, 0xFF00)), b""]:
        deflated = gzip.compress(part, 1)[10:-8]
        header = struct.pack(
            "<4BI2BH2s2H", 31, 139, 8, 4, 0, 0, 255, 6, b"BC", 2, len(deflated) + 25
        )
        blocks += [header, deflated, struct.pack("<2I", zlib.crc32(part), len(part))]
    return b"".join(blocks)


def zstd(data, _size):
    return subprocess.run(["zstd", "-1"], input=data, stdout=subprocess.PIPE, check=True).stdout


FORMS = {"gzip": named_gzip, "members": members, "bgzf": bgzf}
if shutil.which("zstd"):
    FORMS["zstd"] = zstd


def at_random(rng, data):
    size = max(len(data) // 200, rng.choice((7, 1000, 65536)))
    return FORMS[rng.choice(sorted(FORMS))](data, size)


if __name__ == "__main__":
    part_size = int(sys.argv[2]) if sys.argv[2:] else 65536
    sys.stdout.buffer.write(FORMS[sys.argv[1]](sys.stdin.buffer.read(), part_size))
