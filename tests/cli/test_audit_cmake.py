"""Audits of a CMake project with Makefiles. The tests share its first build and first audit."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from projects import (
    ADVANCE,
    FAKE_TRACE,
    FILL,
    SURVEY,
    ProjectTest,
    builds_of,
    hashes_of,
    kernels_of,
    snapshot,
)

MOVE = "move:physics::drag"
AUDIT = ("the build", "--move", "physics::drag")


def callees(kernel):
    return {call["callee"] for call in kernel["calls"] if call["kind"] in ("user", "indirect")}


class Audited(ProjectTest):
    """A test must leave the project as it is, unless it calls allow_edits first."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.command("cmake", "-B", "the build", "-DCMAKE_CUDA_ARCHITECTURES=90-real")
        cls.command("make", "-C", "the build")
        cls.before = snapshot(cls.project)
        cls.fake = cls.with_fake_gpu()
        cls.first = cls.audit(*AUDIT, program=cls.fake)
        cls.after = snapshot(cls.project)
        cls.builds = builds_of(cls.first)

    def setUp(self):
        super().setUp()
        self.untouched = snapshot(self.project)

    def tearDown(self):
        if self.untouched:
            self.assertEqual(snapshot(self.project), self.untouched)

    def allow_edits(self):
        """Puts the project, the cache and the toolkit back when the test ends.

        Each goes back to its own path, since CMake's files and the cache hold absolute paths.
        """
        self.untouched = None
        for folder in (self.project, self.home / "our cache", self.toolkit):
            saved = Path(self.enterContext(tempfile.TemporaryDirectory())) / "saved"
            shutil.copytree(folder, saved, symlinks=True)
            self.addCleanup(saved.rename, folder)
            self.addCleanup(shutil.rmtree, folder)

    def assert_advice_works(self, name):
        self.assert_patch_gives(name, AUDIT, "the build/app", "make", "-C", "the build")

    def timed(self, script, *options, expect=0):
        (self.home / "script").write_text(json.dumps(script))
        command = (*FAKE_TRACE, "-", "the build/app", self.home / "out.bin")
        options = (*AUDIT, "--seconds=0", "--stdin", self.home / "script", *options, "--", *command)
        return self.audit(*options, program=self.fake, expect=expect)

    def test_each_build_has_its_figures_and_surviving_calls(self):
        self.assertEqual(
            {name: build["status"] for name, build in self.builds.items()},
            dict.fromkeys(["as-built", "lto", "unity", "no-rdc", MOVE], "static"),
        )
        self.assertIs(self.first["agrees_with_binary"], True)
        own = kernels_of(self.builds["as-built"])
        (call,) = [call for call in own[ADVANCE]["calls"] if call["kind"] == "user"]
        self.assertEqual(
            (call["callee"], call["file"], call["line"]),
            ("physics::drag(float)", "main.cu", 13),
        )
        self.assertEqual(callees(own[SURVEY]), {None, "physics::branches(int)"})
        self.assertIsNone(own[SURVEY]["stack_bytes"])  # recursion has no bound
        self.assertIsNone(own[ADVANCE]["time_ns"])
        self.assertEqual(own[ADVANCE]["occupancy"]["block_size"], 256)
        self.assertEqual(own[ADVANCE]["registers_set_by"], ADVANCE)
        for name in ("lto", "unity", MOVE):
            kernels = kernels_of(self.builds[name])
            self.assertEqual(callees(kernels[ADVANCE]), set(), name)
            self.assertIn("physics::branches(int)", callees(kernels[SURVEY]), name)
        changes = {name: k["code_change"] for name, k in kernels_of(self.builds["no-rdc"]).items()}
        self.assertEqual((changes[ADVANCE], changes[FILL]), ("same", "changed"))
        self.assertEqual([build["meaning_change"] for build in self.first["builds"]], [None] * 5)
        self.assertIn("libphysics.a loses its CUDA code", self.first["text"])
        self.assertIn("rests on the machine code alone, which can mislead", self.first["text"])
        self.assertEqual(
            [a["build"] for a in self.first["advice"]], ["lto", "unity", MOVE, "no-rdc"]
        )

    def test_a_second_audit_compiles_nothing_and_report_shows_it_again(self):
        again = self.audit(*AUDIT, program=self.fake)
        self.assertGreater(self.first["compiler_seconds"], 0)
        self.assertEqual(again["compiler_seconds"], 0)
        self.assertEqual(
            list(map(hashes_of, again["builds"])), list(map(hashes_of, self.first["builds"]))
        )
        shown = self.callcost("report", self.home / "result.json").stdout
        self.assertEqual(" ".join(shown.split()), again["text"])

    def test_times_rank_the_advice_and_a_changed_result_is_reported(self):
        script = {"/lto/": "rounds", "/unity/": 2.5e5, "/move/": 2e6}
        result = self.timed(script, "--compare", self.home / "out.bin")
        builds = builds_of(result)
        self.assertEqual(
            [(advice["build"], advice["recommended"]) for advice in result["advice"]],
            [("unity", True), ("lto", True), ("no-rdc", False), (MOVE, False)],
        )
        advance = kernels_of(builds["unity"])[ADVANCE]
        self.assertAlmostEqual(advance["ratio"]["value"], 0.25, places=3)
        self.assertEqual(
            (advance["ratio"]["to"], advance["ratio"]["verdict"]), ("as-built", "faster")
        )
        self.assertEqual((advance["launches"], advance["occupancy"]["block_size"]), (3, 96))
        self.assertEqual(len(advance["samples_ns"]), 12)
        self.assertEqual(builds["no-rdc"]["ratio"]["verdict"], "same")
        self.assertEqual(builds[MOVE]["ratio"]["verdict"], "slower")
        self.assertIsNone(kernels_of(builds["unity"])[FILL]["time_ns"])
        self.assertEqual(builds["unity"]["output_differences"], [])
        self.assertIn("out.bin differs in 2 of 512 bytes", builds["lto"]["output_differences"][0])
        self.assertIn("results change", result["advice"][1]["summary"])
        self.assertNotIn("machine code alone", result["text"])

    def test_a_build_that_does_less_work_gets_no_time(self):
        script = {"/lto/": "idles", "/unity/": "exits", "/move/": "dies", "": "chatters"}
        result = self.timed(script, expect=1)
        builds = builds_of(result)
        for name, cause in [
            ("lto", "never launched"),
            ("unity", "exited with 5"),
            (MOVE, "exit handlers"),
        ]:
            self.assertEqual((builds[name]["status"], builds[name]["time_ns"]), ("wrong", None))
            self.assertIn(cause, builds[name]["reason"])
        self.assertEqual(result["unrepeatable_outputs"], ["standard output"])
        self.assertEqual(builds["no-rdc"]["output_differences"], [])

    def test_bad_commands_and_names_are_refused(self):
        for arguments, words in [
            (["--move", "physics::drab"], "Did you mean physics::drag"),
            (["--only", "ltto"], "The builds are as-built, lto"),
            (["--target", "ap"], "--target: app or"),
            (["--arch", "sm_11"], "cannot build for sm_11"),
            (["--", "true", "[1,2]"], "`true '[1,2]'` does not use the build/app"),
            (["--stdin", "absent", "--", "the build/app"], "absent is not a file"),
            (
                ["--only", "as-built", "--", "env", "CUDA_VISIBLE_DEVICES=", "the build/app"],
                "launched no kernel",
            ),
        ]:
            with self.subTest(arguments):
                self.assert_audit_refused(["the build", *arguments], words, program=self.fake)
        stale = self.timed({}, "--compare", "main.cu", expect=2)
        self.assertIn("did not write it", stale["text"])
        self.assert_refused(["audit", "the build", "--build-dir", "physics"], "holds other files")

    def test_the_first_audit_wrote_nothing_to_the_project(self):
        self.assertEqual(self.after, self.before)

    def test_an_edited_header_is_seen_and_the_binary_then_disagrees(self):
        self.allow_edits()
        self.rewrite(
            "physics/forces.cuh", lambda text: text + "#undef THICKNESS\n#define THICKNESS 0.5f\n"
        )
        result = self.audit("the build", "--only", "as-built")
        self.assertIs(result["agrees_with_binary"], False)
        self.assertIn(
            "DOES NOT AGREE with your binary: "
            f"the build/app has different machine code for {ADVANCE}.",
            result["text"],
        )

    def test_the_lines_that_move_a_function_give_the_advised_code(self):
        self.allow_edits()
        self.assert_advice_works(MOVE)

    def test_the_lines_for_no_rdc_give_the_advised_code(self):
        self.allow_edits()
        self.assert_advice_works("no-rdc")

    def test_the_lines_for_unity_give_the_advised_code(self):
        self.allow_edits()
        self.assert_advice_works("unity")

    def test_the_lines_for_lto_give_the_advised_code_and_against_times_the_change(self):
        self.allow_edits()
        shutil.copy(self.project / "the build/app", self.home / "old")
        self.assert_advice_works("lto")

        (self.project / "main.cu").touch()
        trace = (*FAKE_TRACE, '{"/old": 3e6}')
        options = ("--against", self.home / "old", "--seconds=0", "--", *trace, "the build/app")
        result = self.audit("the build", *options, program=self.fake)
        advance = kernels_of(builds_of(result)["as-built"])[ADVANCE]
        self.assertEqual((advance["code_change"], advance["ratio"]["to"]), ("changed", "against"))
        self.assertAlmostEqual(advance["ratio"]["value"], 1 / 3, places=3)
        self.assertIn("The machine code differs in " + ADVANCE, result["text"])
        self.assertIn("is older than", result["text"])


if __name__ == "__main__":
    unittest.main()
