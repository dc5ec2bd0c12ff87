"""pack.py FORMAT VALUE...: writes the values as little-endian records of a struct format."""

import re
import struct
import sys

CONVERT = {"e": float, "f": float, "d": float, "s": str.encode}


def main():
    layout = re.findall(r"\d*[a-zA-Z]", sys.argv[1])
    for n, word in enumerate(sys.argv[2:]):
        code = layout[n % len(layout)]
        sys.stdout.buffer.write(struct.pack("<" + code, CONVERT.get(code[-1], int)(word)))


if __name__ == "__main__":
    main()
