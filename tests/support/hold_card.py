"""Fills the first card: for each line of input, takes all but that many MiB of what is free, and
answers with the MiB left. The memory is given back at the end of input."""

import ctypes
import sys

MIB = 1 << 20
LEAST_PIECE = 2 * MIB

cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    if status := getattr(cuda, name)(*arguments):
        sys.exit(f"{name} gave error {status}")


def free_bytes():
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    return free.value


def take_all_but(spared):
    piece = free_bytes()
    while (piece := min(piece, free_bytes() - spared)) >= LEAST_PIECE:
        if cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(piece)):
            piece //= 2


def main():
    context = ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    for line in sys.stdin:
        take_all_but(int(line) * MIB)
        print(free_bytes() // MIB, flush=True)


if __name__ == "__main__":
    main()
