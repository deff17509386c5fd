"""How quickly a page of many kernels is drawn, opens, sorts and filters, in headless Chromium.

Usage: /usr/bin/python3 benchmarks/page_speed.py [KERNELS] [CALLCOST]
"""

import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 5
# Until the frame that shows the change has been painted.
TIMED = """
const done = arguments[0], start = performance.now();
%s;
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""
ACTIONS = {
    "sort by name": "document.querySelectorAll('th')[0].click()",
    "sort by registers": "document.querySelectorAll('th')[2].click()",
    "show 1,000 more": "document.querySelector('.more').click()",
    "filter": "const box = document.querySelector('input'); box.value = '43';"
    "box.dispatchEvent(new Event('input'))",
}


def main(kernels: int, callcost: str) -> None:
    sys.path.append(str(ROOT / "tests" / "cli"))
    report = importlib.import_module("reports").report
    browser = importlib.import_module("browser").start_chromium()
    with tempfile.TemporaryDirectory() as folder, browser.driver:
        log, page = Path(folder, "build.log"), Path(folder, "page.html")
        names = (f"_ZN6solver7stencilIfLi{n}EEEvPKT_PS1_i" for n in range(kernels))
        log.write_text("".join(report(name, 8 + n * 7 % 240) for n, name in enumerate(names)))
        times_ms: dict[str, list[float]] = {step: [] for step in ("draw", "open", *ACTIONS)}
        for _ in range(REPEATS):
            start = time.perf_counter()
            subprocess.run(
                [callcost, "inspect", log, "--html", page], check=True, capture_output=True
            )
            times_ms["draw"].append(1e3 * (time.perf_counter() - start))
            browser.open(page)
            since_request = TIMED.replace("performance.now();", "0;", 1) % ""
            times_ms["open"].append(browser.driver.execute_async_script(since_request))
            for step, script in ACTIONS.items():
                times_ms[step].append(browser.driver.execute_async_script(TIMED % script))
        print(f"{kernels} kernels, {page.stat().st_size / 1e6:.1f} MB; median of {REPEATS}")
        for step, times in times_ms.items():
            print(f"{step:>18}: {statistics.median(times):6.0f} ms")


if __name__ == "__main__":
    arguments = sys.argv[1:]
    main(
        int(arguments[0]) if arguments else 5000,
        arguments[1] if len(arguments) > 1 else str(ROOT / "callcost"),
    )
