import csv
import gzip
import io
import json
import textwrap
import unittest

from reports import report
from support import FIXTURES, CliTest

REPORTS = FIXTURES / "reports"
FIGURES = ("registers", "stack_bytes", "spill_store_bytes", "spill_load_bytes", "shared_bytes")


class RecordedForms(CliTest):
    def test_each_form_gives_its_reading(self):
        logs = sorted(REPORTS.glob("*.log"))
        self.assertEqual(len(logs), 33)
        for log in logs:
            with self.subTest(log.name):
                self.check_form(log, json.loads(log.with_suffix(".json").read_text()))

    def check_form(self, log, right):
        if right.get("kernels") == []:
            self.assert_refused(["inspect", log], "-Xptxas=-v")
            return
        shown = self.callcost("inspect", log, *right.get("args", []))
        for word in right.get("must_say", []):
            self.assertIn(word, shown.stdout)
        done = self.callcost("inspect", log, *right.get("args", []), "--json", "-")
        kernels = json.loads(done.stdout)["kernels"]
        if right.get("ambiguous"):
            self.assertIn("interleaved", done.stderr)
            self.assertEqual([kernel["registers"] for kernel in kernels], [None, None])
            return
        self.assertEqual(
            "not final" in done.stderr, b"-fgpu-rdc" in log.read_bytes() or "awaits_link" in right
        )
        self.assertNotIn("interleaved", done.stderr)
        for kernel in right["kernels"]:
            if f"'{kernel['symbol']}' cannot be statically".encode() in log.read_bytes():
                kernel["stack_bytes"] = None
        fields = ("symbol", "arch", *FIGURES)
        self.assertEqual(
            [{key: kernel[key] for key in fields} for kernel in kernels], right["kernels"]
        )

    def test_standard_input_and_a_saved_result_read_alike(self):
        log = REPORTS / "08_nvcc13_rdc_targets.log"
        self.callcost("inspect", log, "--json", "saved.json")
        tables = [
            self.callcost("inspect", source, input=log.read_text()).stdout.partition("\n")[2]
            for source in (log, "-", "saved.json")
        ]
        self.assertIn("(24) 182", tables[0])
        self.assertEqual(tables, [tables[0]] * 3)


class Refusals(CliTest):
    def refused(self, content, *words):
        (self.folder / "input").write_bytes(content)
        self.assert_refused(["inspect", "input"], "input", *words, timeout=30)

    def test_files_that_hold_no_log(self):
        self.assert_refused(["inspect", "absent.log"], "absent.log", "No such file")
        self.refused(b"", "is empty", "-Xptxas=-v")
        self.refused(gzip.compress(report("k").encode()), "compressed", "zcat")
        self.refused(b"MZ\x90\0" + bytes(100), "Windows")

    def test_wrapped_lines(self):
        lines = report("_Z" + "k" * 60).splitlines()
        self.refused(
            "\n".join(textwrap.fill(line, 80) for line in lines).encode(), "wrapped", "line"
        )

    def test_limits(self):
        self.refused(b"x" * (65 << 20), "line is longer than the limit of 64 MiB")
        self.refused(report("k" * (2 << 20)).encode(), "name is longer than the limit of 1 MiB")
        self.refused(b'{"format": 1, "kernels": ' + b"[" * 100_000, "deeper than 64")

    def test_results_that_were_edited(self):
        saved = self.result("inspect", "-", input=report("k"))
        self.refused(json.dumps(saved).encode()[:-9], "not whole")
        self.refused(b"// baseline\n" + json.dumps(saved).encode(), "not whole")
        self.refused(json.dumps(saved | {"format": 2}).encode(), "format 2")
        saved["kernels"][0]["registers"] = 31.5
        self.refused(json.dumps(saved).encode(), "registers is 31.5")

    def test_options(self):
        (self.folder / "log").write_text(report("_Z7stencilv"))
        self.assert_refused(["inspect", "log", "--only", "stencel"], "Did you mean stencil?")
        self.assert_refused(["inspect", "log", "--arch", "sm_90"], "sm_80")
        self.assert_refused(["inspect", "log", "--exclude", "*"], "no kernel is left")
        self.assert_refused(["inspect", "log", "--format", "sarif"], "table, markdown or csv")
        self.assert_refused(["inspect", "log", "--sort", "size"], "registers")
        self.assert_refused(["inspect", "log", "--block-size", "2048"], "1 to 1024")


class Showing(CliTest):
    def inspect(self, log, *options):
        return self.callcost("inspect", "-", *options, input=log).stdout

    def names(self, log, *options):
        rows = csv.DictReader(io.StringIO(self.inspect(log, "--format", "csv", *options)))
        return [row["name"] for row in rows]

    def test_sorting_and_filters(self):
        log = (
            report("light", 16, shared=64)
            + report("heavy", 200, "sm_90a")
            + report("spiller", 40, spills=8, stack=8)
        )
        self.assertEqual(self.names(log), ["spiller", "heavy", "light"])
        self.assertEqual(self.names(log, "--sort", "registers"), ["heavy", "spiller", "light"])
        self.assertEqual(self.names(log, "--sort", "occupancy", "--top", "1"), ["heavy"])
        self.assertEqual(self.names(log, "--sort", "shared", "--top", "1"), ["light"])
        self.assertEqual(self.names(log, "--sort", "name"), ["heavy", "light", "spiller"])
        self.assertEqual(self.names(log, "--sort", "input"), ["light", "heavy", "spiller"])
        self.assertEqual(self.names(log, "--arch", "sm_90"), ["heavy"])
        self.assertEqual(self.names(log, "--only", "*l*", "--exclude", "sp*"), ["light"])

    def test_thousands_of_kernels_lead_with_the_worst(self):
        log = "".join(report(f"k{n}", 250 if n == 1234 else 32) for n in range(3000))
        lines = self.inspect(log).splitlines()
        self.assertIn("3000 kernels", lines[0])
        self.assertTrue(lines[3].startswith("k1234 "))
        self.assertLess(len(lines), 50)
        self.assertEqual(len(self.names(log)), 3000)

    def test_occupancy_follows_the_launch(self):
        def occupancy(*options):
            found = self.result("inspect", "-", *options, input=report("k", 70))["kernels"][0][
                "occupancy"
            ]
            return found["active_warps"], found["limited_by"], found["registers_to_next_step"]

        self.assertEqual(occupancy(), (24, "registers", 6))
        self.assertEqual(occupancy("--block-size", "128"), (28, "registers", 6))
        self.assertEqual(occupancy("--dynamic-shared", "100000"), (8, "shared memory", None))
        self.assertIn("38%  registers -6", self.inspect(report("k", 70)))

    def test_a_name_of_tens_of_kilobytes_is_demangled_and_shortened(self):
        types = [f"Parameter{n:091}" for n in range(300)]
        log = report("_Z1kIJ" + "".join(f"100{name}" for name in types) + "EEvv")
        self.assertEqual(self.names(log), [f"void k<{', '.join(types)}>()"])
        self.assertLess(len(self.inspect(log)), 1000)

    def test_a_name_stays_text(self):
        name = '=HYPERLINK("x"),|<img src=x>[a](http://b)`*@all'
        log = json.dumps(self.result("inspect", "-", input=report("placeholder")))
        log = log.replace('"placeholder"', json.dumps(name))
        self.assertEqual(self.names(log), ["'" + name])
        self.assertIn(
            r'| =HYPERLINK("x"),\|&lt;img src=x&gt;\[a\](http\://b)\`\*@&#8203;all |',
            self.inspect(log, "--format", "markdown"),
        )

    def test_a_log_places_spills_in_callees_but_shows_no_calls(self):
        done = self.callcost(
            "inspect", REPORTS / "04_nvcc13_whole_program.log", "--spills", "--calls"
        )
        self.assertRegex(done.stdout, r"descend\(int, int\*\) +sm_86 +40 +36 +36")
        self.assertIn("only machine code shows calls", done.stderr)

    def test_rdc_without_a_link_is_not_final(self):
        done = self.callcost("inspect", "-", input="nvcc -dc k.cu\n" + report("k", 24))
        self.assertIn("not final", done.stderr)
        self.assertIn("24+", done.stdout)


if __name__ == "__main__":
    unittest.main()
