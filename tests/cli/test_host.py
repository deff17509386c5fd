"""`callcost host`, with the real runtimes."""

import json
import os
import re
import signal
import subprocess
import time
import unittest

from hosts import CUDA_ROWS, QUICK, HostTest, only
from support import CALLCOST, FIXTURES, ROOT

NATIVE_ROWS = ["inline", "function-pointer", "virtual", "std-function", "shared-library"]
BRIDGED_ROWS = ["lua", "luajit", "jni", "jna", "ffm", "pinvoke", "ctypes", "opencl"]
NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": ""}


class Host(HostTest):
    def compile(self, name, *flags):
        program = self.folder / name
        source = FIXTURES / "host" / f"{name}.cpp"
        subprocess.run(["c++", "-std=c++20", "-o", program, source, *flags], check=True)
        return program

    def test_every_row_but_cuda_is_measured_without_a_gpu(self):
        self.require("lua", "luajit", "jdk", "jna", "jdk22", "dotnet", "opencl", "pocl")
        rows = self.rows("--largest", 1000, env=NO_GPU)
        self.assertEqual(list(rows), NATIVE_ROWS + BRIDGED_ROWS + CUDA_ROWS)
        for name in NATIVE_ROWS + BRIDGED_ROWS:
            with self.subTest(name):
                self.assert_measured(rows[name], [1, 10, 100, 1000])
        for name in CUDA_ROWS:
            self.assertEqual(rows[name]["status"], "unavailable")
            self.assertRegex(rows[name]["reason"], "apt-get install|CUDA_VISIBLE_DEVICES")
            self.assertIsNone(rows[name]["ns_per_call"])
            self.assertIsNone(rows[name]["first_call_ns"])

        # These gaps are several times as wide on an idle machine.
        cost = {name: row["ns_per_call"] for name, row in rows.items()}
        self.assertLess(cost["inline"], cost["virtual"])
        self.assertLess(5 * cost["function-pointer"], cost["ctypes"])
        self.assertLess(2 * cost["jni"], cost["jna"])
        self.assertLess(10 * cost["ctypes"], cost["opencl"])
        # Until its JIT has settled, FFM is by far the slower.
        self.assertLess(cost["ffm"], cost["jna"])
        for name in ["luajit", "jni", "jna", "ffm", "pinvoke"]:
            self.assertGreater(rows[name]["settling"]["compilations"], 0, name)
            self.assertEqual(rows[name]["settling"]["compilations_while_timed"], 0, name)
        self.assertGreater(rows["opencl"]["first_call_ns"], rows["opencl"]["first_call_cached_ns"])
        self.assertIsNone(rows["lua"]["break_even_size"])

    def test_the_sweep_reaches_ten_million(self):
        row = self.rows(*only("ctypes"))["ctypes"]
        self.assert_measured(row, [10**power for power in range(8)])
        smallest, *_, largest = row["sweep"]
        self.assertGreater(smallest["ratio"]["low"], 10)
        self.assertLess(largest["ratio"]["value"], 2)
        self.assertGreater(largest["time_ns"], 100 * row["sweep"][4]["time_ns"])
        self.assertAlmostEqual(row["bytes_per_second"] * largest["time_ns"] / 8e16, 1, places=2)
        self.assertGreaterEqual(row["break_even_size"], 1000)

        (self.folder / "host.json").write_text(json.dumps(self.saved))
        shown = self.callcost("report", "host.json").stdout
        self.assertRegex(shown, rf"ctypes .* ns .* {row['break_even_size']:,}\n")
        self.assertIn(self.saved["machine"]["processor"].split()[0], shown)

    def test_a_wrong_sum_a_crash_and_a_hang_each_cost_one_row(self):
        self.require("lua", "luajit")
        faults = self.compile("faulty_lua", "-shared", "-fPIC", "-ldl")
        # The loader splits LD_PRELOAD at spaces, and the folder has one.
        faulty = os.environ | {"LD_PRELOAD": faults.name, "LD_LIBRARY_PATH": str(faults.parent)}
        rows = self.rows(*only("inline", "lua*", "ctypes"), "--largest", 100, env=faulty, expect=1)
        statuses = [row["status"] for row in rows.values()]
        self.assertEqual(statuses, ["measured", "wrong", "failed", "measured"])
        self.assertRegex(rows["lua"]["reason"], r"sum of 100 doubles gave \d+, and should give \d+")
        self.assertIn("signal 11", rows["luajit"]["reason"])
        for name in ["lua", "luajit"]:
            self.assertEqual((rows[name]["ns_per_call"], rows[name]["sweep"]), (None, []))

        arguments = [*only("luajit", "ctypes"), "--largest", 1, "--timeout", 2]
        rows = self.rows(*arguments, env=faulty | {"HANG": "1"}, expect=3)
        self.assertEqual([row["status"] for row in rows.values()], ["failed", "measured"])
        self.assertIn("stopped answering", rows["luajit"]["reason"])

    def test_a_runtime_that_cannot_start_says_why(self):
        self.require("jdk", "opencl")
        self.rows(*only("inline"), "--largest", 1)
        subprocess.run([os.environ["NINJA"], "-C", self.build, "jni"], capture_output=True)
        broken = NO_GPU | {"JAVA_TOOL_OPTIONS": "-Xmx1k", "OCL_ICD_VENDORS": str(self.folder)}
        broken.pop("OCL_ICD_FILENAMES", None)
        rows = self.rows(*only("jni", "opencl"), env=broken, expect=3)
        self.assertEqual(rows["jni"]["status"], "failed")
        self.assertIn("heap", rows["jni"]["reason"])
        self.assertEqual(rows["opencl"]["status"], "unavailable")
        self.assertIn("callcost runtimes --install pocl", rows["opencl"]["reason"])

    def test_the_timing_loop_sees_through_cheats_and_waits_for_a_late_jit(self):
        self.rows(*only("inline"), "--largest", 1)
        program = self.compile(
            "cheating_bridges",
            f"-I{ROOT / 'harness/hosts'}",
            self.build / "libtiming_loop.so",
            f"-Wl,-rpath,{self.build}",
        )

        def answer(way):
            plan = "2  0 0  10 0  0 1"
            lines = subprocess.run(
                [program, way], input=plan, capture_output=True, text=True
            ).stdout
            return dict(re.findall(r"^callcost-(\S+) (.*)", lines, re.MULTILINE))

        self.assertNotIn("wrong", answer("honest"))
        self.assertIn("removed them", answer("removed")["wrong"])
        self.assertIn("the empty function gave", answer("skipping")["wrong"])
        self.assertIn("the sum of 10 doubles gave", answer("stale")["wrong"])
        late = answer("late")
        self.assertEqual(late["compilations"].split()[1], "0")
        self.assertLess(float(late["times"].split()[0]) / int(late["calls"].split()[0]), 20e3)

    def test_each_cpp_loop_keeps_its_call_and_inline_has_none(self):
        self.rows(*only("inline"), "--largest", 1)
        files = [self.build / "native/runtime-process", self.build / "libtiming_loop.so"]
        listing = subprocess.check_output(["objdump", "-dC", *files], text=True)
        loops = re.findall(r"(\w+)>?::(?:empty|sum)_calls\([^\n]*\)>:\n(.*?)\n\n", listing, re.S)
        calls = {"PlainCall": r"(call|bl)\s.*plain_", "InlineCallee": None}
        calls |= {f"{way}Callee": r"call\s+\*|blr\s" for way in ["Pointer", "Virtual", "Wrapped"]}
        for callee, call in calls.items():
            bodies = [body for name, body in loops if name == callee]
            self.assertEqual(len(bodies), 2, callee)
            for body in bodies:
                if call:
                    self.assertRegex(body, call)
                else:
                    self.assertNotRegex(body, r"\s(call|blr?)\s")

    def test_an_interrupt_keeps_the_finished_rows(self):
        file = self.folder / "host.json"
        arguments = [*only("inline", "virtual", "ctypes"), *QUICK, "--json", file]
        with subprocess.Popen(
            [CALLCOST, "host", "--build-dir", self.build.parent, *arguments],
            stdout=subprocess.DEVNULL,
        ) as program:
            while program.poll() is None and not (file.exists() and file.stat().st_size):
                time.sleep(0.02)
            program.send_signal(signal.SIGINT)
        saved = json.loads(file.read_text())
        self.assertEqual((program.returncode, saved["interrupted"]), (130, True))
        self.assertEqual(saved["boundaries"][0]["status"], "measured")
        self.assertLess(len(saved["boundaries"]), 3)

    def test_the_runtime_processes_are_built_from_what_the_headers_hold_now(self):
        self.build = self.folder / "own build" / self.PART
        header = self.folder / "site/functional"
        header.parent.mkdir()
        header.write_text("#include_next <functional>\n")
        arguments = (*only("inline"), "--largest", 1)
        environment = os.environ | {"CPATH": "site"}
        self.rows(*arguments, env=environment)
        built = (self.build / "native/runtime-process").stat().st_mtime_ns
        header.touch()
        self.rows(*arguments, env=environment)
        self.assertEqual((self.build / "native/runtime-process").stat().st_mtime_ns, built)

        header.write_text("#error an older copy\n")
        os.utime(header, (1e9, 1e9))
        row = self.rows(*arguments, env=environment, expect=3)["inline"]
        self.assertIn("an older copy", row["reason"])

    def test_a_runtime_is_found_once_installed_and_one_that_does_not_build_costs_one_row(self):
        self.require("dotnet")
        own = self.folder / "own runtimes"
        environment = os.environ | {"CALLCOST_RUNTIMES": str(own), "DOTNET_ROOT": ""}
        row = self.rows(*only("pinvoke"), "--largest", 1, env=environment)["pinvoke"]
        if row["status"] == "measured":
            self.skipTest("dotnet is on PATH")
        self.assertEqual(row["status"], "unavailable")
        self.assertIn("callcost runtimes --install dotnet", row["reason"])
        (own / "conda/lib").mkdir(parents=True)
        (own / "conda/lib/dotnet").symlink_to(self.homes["dotnet"])
        (own / "include").mkdir()
        (own / "include/lua.h").write_text("#define LUA_VERSION_NUM 504")
        (own / "include/lua.hpp").write_text("#error half an installation")
        (own / "lib").mkdir()
        (own / "lib/liblua.so").touch()
        rows = self.rows(*only("lua", "pinvoke"), "--largest", 1, env=environment, expect=3)
        self.assert_measured(rows["pinvoke"], [1])
        self.assertEqual(rows["lua"]["status"], "failed")
        self.assertIn("half an installation", rows["lua"]["reason"])

    def test_bad_options_are_refused(self):
        self.assert_refused(["host", "--only", "pinvok"], "pinvok", "Did you mean pinvoke?")
        self.assert_refused(["host", "--processes", "6"], "--processes 6", "7 to 48")
        self.assert_refused(["host", "--largest", "0"], "--largest 0")
        self.assert_refused(["host", "--device", "99"], "--device 99")

    def test_a_stored_result_opens_and_a_damaged_one_is_refused(self):
        stored = FIXTURES / "format-1/host.json"
        shown = self.callcost("report", stored).stdout
        for words in ["Recorded on", "pinvoke", "Its JIT compiled", "unavailable"]:
            self.assertIn(words, shown)
        damaged = json.loads(stored.read_text())
        damaged["boundaries"][0]["sweep"][0]["time_ns"] = None
        (self.folder / "damaged.json").write_text(json.dumps(damaged))
        self.assert_refused(["report", "damaged.json"], "damaged.json")


if __name__ == "__main__":
    unittest.main()
