"""runtime_process.py BUILD: Python calls C through ctypes. This script is what is measured."""

import sys
import time
from array import array
from itertools import repeat, starmap


def main(build: str) -> int:
    start = time.perf_counter_ns()
    # ctypes is imported here, since loading it is part of the first call.
    from ctypes import CDLL, CFUNCTYPE, c_char_p, c_double, c_int64, c_void_p

    callee = CDLL(f"{build}/libcallee.so")
    one = callee.callcost_one
    one.argtypes = []
    one()
    first_call_ns = time.perf_counter_ns() - start

    add = callee.callcost_sum
    add.argtypes = [c_void_p, c_int64]
    add.restype = c_double
    timing_loop = CDLL(f"{build}/libtiming_loop.so")
    timing_loop.callcost_largest_size.restype = c_int64
    values = array("d", [0.0]) * timing_loop.callcost_largest_size()

    def batch(size: int, calls: int) -> float:
        if size == 0:
            # Counting in Python would add a third to the time.
            return float(sum(starmap(one, repeat((), calls))))
        total = 0.0
        for _ in repeat(None, calls):
            total += add(values.buffer_info()[0], size)
        return total

    batch_type = CFUNCTYPE(c_double, c_int64, c_int64)
    serve = timing_loop.callcost_serve
    serve.argtypes = [c_char_p, c_double, c_void_p, batch_type, c_void_p]
    runtime = f"Python {sys.version.split()[0]}".encode()
    return int(serve(runtime, first_call_ns, values.buffer_info()[0], batch_type(batch), None))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
