"""mutate.py STATE COMMAND...: runs the command on changed copies of a state of one frame.

Each copy has a right checksum, and is given as the last argument. The command may take it or
refuse it, but must not crash.
"""

import os
import random
import struct
import subprocess
import sys
import zlib
from pathlib import Path

LEAD = 12  # the magic number and the version
CASES = 150


def framed(lead, content):
    frame = struct.pack("<I", len(content)) + content
    covered = frame if lead[8] == 1 else lead[8:] + frame
    return lead + frame + struct.pack("<I", zlib.crc32(covered))


def main():
    state, command = Path(sys.argv[1]).read_bytes(), sys.argv[2:]
    content = state[LEAD + 4 : -4]
    assert state == framed(state[:LEAD], content)
    rng = random.Random(os.environ.get("GFILTERS_TEST_SEED") or "0")
    for _ in range(int(CASES * float(os.environ.get("GFILTERS_TEST_ROUNDS") or 1)) + 1):
        changed = bytearray(content)
        place = rng.randrange(len(changed))
        changed[place] = rng.choice((0, 1, 0x7F, 0xFF, changed[place] ^ 1 << rng.randrange(8)))
        Path("mutant").write_bytes(framed(state[:LEAD], changed))
        done = subprocess.run([*command, "mutant"], capture_output=True, timeout=60, check=False)
        if done.returncode not in (0, 2):
            sys.exit(f"byte {place} as {changed[place]}: exit {done.returncode}: {done.stderr!r}")


main()
