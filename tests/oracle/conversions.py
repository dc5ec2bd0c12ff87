"""Changes of form: NumPy files, text to binary and back, and a public corpus of numerals."""

import io
import os
import re
import struct
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np

from driver import Case, check_named
from values import show_double

DTYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
INFINITY = {"f16": 0x7C00, "f32": 0x7F800000, "f64": 0x7FF0000000000000}


def type_name(dtype):
    return f"{dtype[0]}{int(dtype[1]) * 8}"


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def random_array(dtype, shape):
    """Random bits, with no NaN or infinity."""
    generator = np.random.default_rng(1)
    array = np.frombuffer(generator.bytes(int(np.prod(shape)) * int(dtype[1])), dtype)
    return np.where(np.isfinite(array), array, 1).reshape(shape)


def binary_case(command, data, expected):
    return Case(command.split(), [data], expected.tobytes(), is_binary=True)


def npy_input_cases():
    for n, dtype in enumerate(DTYPES):
        rows = random_array(dtype, (1000, 3))
        order = np.argsort(rows[:, 1], kind="stable")
        data = npy(rows, (1 + n % 3, 0))
        yield dtype, binary_case("gsort --npy -k2 --to raw", data, rows[order])


def corpus_cases():
    """Each numeral that is within the limits, as each type that it does not overflow."""
    folder = Path(os.environ["GFILTERS_SHARED"], "data", "parse-number")
    lines = [line.split() for path in sorted(folder.glob("*.txt")) for line in path.open()]
    lines = [line for line in lines if within_limits(line[3])]
    for column, (name, code) in enumerate({"f16": "H", "f32": "I", "f64": "Q"}.items()):
        pairs = [(line[3], int(line[column], 16)) for line in lines]
        pairs = [(text, bits) for text, bits in pairs if bits != INFINITY[name]]
        data = "".join(f"{n},{text}\n" for n, (text, _) in enumerate(pairs)).encode()
        expected = b"".join(struct.pack("<I" + code, n, bits) for n, (_, bits) in enumerate(pairs))
        command = f"gsort --no-header -t, -k1 --to raw --out-type u32,{name}"
        yield name, Case(command.split(), [data], expected, is_binary=True)
    doubles = np.array([bits for _, bits in pairs], "u8").view("f8")
    yield "printed back", printing_case(doubles)


def within_limits(text):
    mantissa, _, exponent = text.lower().partition("e")
    return len(re.sub(r"\D", "", mantissa)) <= 1000 and abs(Decimal(exponent or 0)) <= 4000


def printing_case(doubles):
    expected = "".join(show_double(value) + "\n" for value in doubles.tolist()).encode()
    return Case(["gscan", "-B", "f64", "-a", "last", "--to", "csv"], [doubles.tobytes()], expected)


def text_cases():
    powers = np.ldexp(1.0, np.arange(-1074, 1024))
    neighbours = [np.nextafter(powers, 0), np.nextafter(powers[:-1], np.inf)]
    tens = np.array([float(f"1e{n}") for n in range(-323, 309)])
    doubles = np.concatenate([random_array("f8", 20000), powers, *neighbours, tens])
    yield "shortest doubles", printing_case(doubles)

    records = np.zeros(3000, [("id", "u4"), *((dtype, dtype) for dtype in DTYPES)])
    records["id"] = np.arange(len(records))
    for dtype in DTYPES:
        records[dtype] = random_array(dtype, len(records)) + 0  # turns -0 into 0
    types = ",".join(["u32", *map(type_name, DTYPES)])
    text = "".join(",".join(map(repr, record)) + "\n" for record in records.tolist()).encode()
    command = f"gsort --no-header -t, -k1 --to raw --out-type {types}"
    yield command, binary_case(command, text, records)

    integers = records[["id", *DTYPES[:8]]].tolist()
    packed = b"".join(struct.pack("<IbhiqBHIQ", *record) for record in integers)
    text = "".join("\t".join(map(str, record)) + "\n" for record in integers).encode()
    command = f"gsort -B {types.removesuffix(',f16,f32,f64')} -k1 --to tsv"
    yield command, Case(command.split(), [packed], text)


FAMILIES = {"npy-input": npy_input_cases, "corpus": corpus_cases, "text": text_cases}

if __name__ == "__main__":
    check_named(FAMILIES[sys.argv[1]]())
