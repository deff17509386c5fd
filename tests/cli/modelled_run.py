"""Leaves the trace of a program whose speed follows from its code, without running it.

The first argument is JSON that maps regular expressions to effects. Each expression that is found
in the program's PTX or resources has its effect: a factor on every kernel's time, or "faults" or
"differs". Each run adds its program's path to the file that RUN_LOG names. With RUN_SECONDS, a
run takes that long, and its kernels are 2% slower than those of the run before.
"""

import json
import os
import random
import re
import subprocess
import sys
import time

model, program = sys.argv[1:]
dump = [os.environ["CUOBJDUMP"], "-ptx", "-res-usage", program]
code = subprocess.check_output(dump, text=True)
effects = [effect for pattern, effect in json.loads(model).items() if re.search(pattern, code)]
time_ns = 1e6 * (1 + random.uniform(-1, 1) * float(os.environ.get("RUN_NOISE", "0.001")))
for effect in effects:
    time_ns *= effect if isinstance(effect, float) else 1
if "RUN_SECONDS" in os.environ:
    time.sleep(float(os.environ["RUN_SECONDS"]))
    with open(os.environ["RUN_LOG"]) as log:
        time_ns *= 1.02 ** len(log.readlines())
lines = []
for symbol, registers in re.findall(r"Function (\S+):\s+REG:(\d+)", code):
    # Two shapes of launch, of which the smaller takes longer.
    for size, share in (256, 0.1), (128, 0.9):
        lines.append(f"kernel 0 {registers} {size} 0 1 1 {time_ns * share} {symbol}")
if "faults" in effects:
    lines.append("error a kernel faulted")
with open(os.path.join(os.environ["CALLCOST_TRACE_FOLDER"], "1"), "w") as trace:
    trace.write("\n".join(lines) + "\nend\n")
with open(os.environ.get("RUN_LOG", os.devnull), "a") as log:
    print(program, file=log)
print("another answer" if "differs" in effects else "the answer")
