"""Stands in for callcost-harness, so that whole runs can be tested exactly and with no GPU.

FAKE_GPU is JSON that says what each candidate does: a time in ns, or one of the words below.
A pattern "a&b" matches names that hold both parts; the first match counts.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

SCRIPT = json.loads(os.environ["FAKE_GPU"])
TASK = os.environ.get("SLURM_ARRAY_TASK_ID", "")  # each has a GPU of its own
TIMER = {"tick_ns": 1, "is_dithered": True, "empty_launch_ns": 0}


def send(kind, text):
    print(f"callcost-{kind} {text}", flush=True)


def emit(kind, **fields):
    blank = {"name": "", "message": "", "max_error": None, "checked": 0, "elements": [0, 0, 0]}
    blank |= {"candidates": [], "load_ns": [], "counters": None, "executed": None}
    send("event", json.dumps({"kind": kind, **blank, **fields}))


def give_up(cause):
    send("failed", cause)
    sys.exit(1)


def behaviour(candidate):
    text = f"{candidate['name']} {candidate['cubin']}"
    matches = (does for key, does in SCRIPT.items() if all(p in text for p in key.split("&")))
    return next(matches, 1e6)


def verify(candidate):
    name, does = candidate["name"], behaviour(candidate)
    emit("working", name=name)
    if does == "wrong" and candidate["verify"]:
        emit("wrong", name=name, message="planted", max_error=7)
        return False
    if does == "hangs":
        emit("failed", name=name, message="the kernel hung")
        give_up("the kernel hung")
    if does == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    if candidate["verify"]:
        emit("verified", name=name, max_error=1e-5, checked=1000)
    return True


def time_together(candidates, is_careful):
    names = [candidate["name"] for candidate in candidates]
    timed = [
        {
            "name": c["name"],
            "baseline": names.index(c["baseline"] if c["baseline"] in names else c["name"]),
            "is_identical": c["is_identical"] and c["baseline"] in names,
        }
        for c in candidates
    ]
    timed.append({"name": "copy", "baseline": 0, "is_identical": True})
    emit("candidates", candidates=[{**each, "timer": TIMER} for each in timed])
    times = []
    for candidate in [*candidates, candidates[0]]:
        does = behaviour(candidate)
        if does == "faults later":
            if is_careful:
                emit("failed", name=candidate["name"], message="the kernel faulted")
            give_up("the kernel faulted")
        if does == "interrupts":
            os.kill(os.getppid(), SCRIPT.get("signal", signal.SIGINT))
            time.sleep(20)
        does = 1e6 if does == "wrong" else does
        knobs = dict(candidate["values"])
        times.append(2000 + candidate["grid"][0] * max(2, knobs[3] / 1e6) if knobs else does)
    for load in range(24):
        wobble = [1 + 1e-5 * ((load * 7 + place * 3) % 5 - 2) for place in range(len(times))]
        emit("load", load_ns=[[t * w] * 2 for t, w in zip(times, wobble, strict=True)])


def count(candidate):
    """The executed instructions are the candidate's time, unless "counters" says otherwise."""
    name, does = candidate["name"], SCRIPT.get("counters")
    emit("working", name=name)
    if does == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    values = [None] * 5 if does else [behaviour(candidate), 0, 4096, 0.5, 0.25]
    emit("counted", name=name, counters={"values": values, "reason": does})


def main():
    if sys.argv[1] == "--devices":
        device = {
            "ordinal": 0,
            "name": "Fake GPU",
            "uuid": SCRIPT.get("uuid", "fake") + TASK,
            "arch": "sm_90",
            "driver": "1.2",
        }
        device |= {"multiprocessors": 4, "memory_bytes": 1 << 30}
        devices = [] if TASK in SCRIPT.get("tasks with no GPU", []) else [device]
        send(
            "device",
            json.dumps({"devices": devices, "absence": "none is here", "is_broken": False}),
        )
        return
    job = json.loads(Path(sys.argv[1]).read_text())
    for comparison in job["comparisons"]:
        emit("started")
        width, height, depth = comparison["group"]["elements"]
        emit(
            "sized",
            elements=[width // (4 if job["settings"]["memory_limit_bytes"] else 1), height, depth],
        )
        if job["settings"]["task"] == "count":
            for candidate in comparison["candidates"]:
                count(candidate)
            emit("finished")
            continue
        admitted = [candidate for candidate in comparison["candidates"] if verify(candidate)]
        for _ in range(comparison["repeats"] if admitted else 0):
            time_together(admitted, comparison["is_careful"])
        if "warning" in SCRIPT:
            emit("warning", message=SCRIPT["warning"])
        emit("finished")


main()
