"""Runs a real program with no GPU, and leaves the trace that a GPU would have.

The first argument is JSON: for each part of the program's path, the time of `advance` in ns or one
of the words below. The first match counts. With "-", standard input holds it. An object in
place of a word gives the kernels to launch, each with its registers.
"""

import json
import os
import random
import subprocess
import sys

script, program, *arguments = sys.argv[1:]
script = sys.stdin.read() if script == "-" else script
does = next((does for part, does in json.loads(script).items() if part in program), 1e6)
subprocess.run([program, *arguments], env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)
print(random.random() if does == "chatters" else "")
if does == "rounds":
    with open(arguments[0], "r+b") as file:
        file.write(b"\1\1")

time_ns = (does if isinstance(does, float) else 5e5) * random.uniform(1, 1.0001)
lines = ["kernel 0 16 32 0 1 1 2000 _Z6surveyPfi"]
if does != "idles":
    # Two shapes of launch, of which the second takes longer.
    symbol = "__nv_static_4_main__Z7advancePfi"
    lines += [
        f"kernel 0 16 {size} 0 {n} {n} {time_ns * n / 3} {symbol}" for size, n in [(32, 1), (96, 2)]
    ]
if isinstance(does, dict):
    lines = [f"kernel 0 {count} 256 0 1 1 {time_ns} {symbol}" for symbol, count in does.items()]
with open(os.path.join(os.environ["CALLCOST_TRACE_FOLDER"], "1"), "w") as trace:
    trace.write("\n".join(lines) + ("\n" if does == "dies" else "\nend\n"))
sys.exit(5 if does == "exits" else 0)
