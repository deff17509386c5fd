"""Tab in a real Bash."""

import os
import re
import shutil
import unittest
from pathlib import Path

from support import CALLCOST, ROOT, CliTest
from terminal import bash

INSERT_ALL = "\x1b*"


class Completion(CliTest):
    def setUp(self):
        super().setUp()
        path = os.pathsep.join([str(Path(CALLCOST).parent), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "HOME": str(self.folder)}
        set_up = "source <(callcost completion)"
        self.type = self.enterContext(bash(self.folder, set_up, environment))

    def assert_completes(self, cases):
        for typed, added in cases:
            with self.subTest(typed):
                self.assertEqual(self.type(f"callcost {typed}\t"), f"callcost {typed}{added}")

    def offered(self, line):
        return set(self.type(line + INSERT_ALL).split()[len(line.split()) - line.endswith("-") :])

    def test_it_offers_every_command_and_option_that_help_lists(self):
        commands = re.findall(r"^  ([a-z]+) ", self.callcost("--help").stdout, re.MULTILINE)
        self.assertLess({"run", "diff"}, set(commands))
        self.assertEqual(self.offered("callcost "), set(commands))
        for command in commands:
            usage = self.callcost(command, "--help").stdout
            options = re.findall(r"^ {2,10}(?:-h, *)?(--[\w-]+)", usage, re.MULTILINE)
            self.assertEqual(self.offered(f"callcost {command} --"), set(options), command)

    def test_choices_and_architectures(self):
        self.assert_completes(
            [
                ("insp", "ect "),
                ("--v", "ersion "),
                ("inspect a.log --format m", "arkdown "),
                ("inspect --format=c", "sv "),
                ("inspect --calls --sort reg", "isters "),
                ("run --target cp", "u "),
                ("run --arch sm_9", "0 "),
                ("nonsense --", ""),
            ]
        )

    def test_files_only_where_a_file_is_wanted(self):
        (self.folder / "my build").mkdir()
        (self.folder / "my.log").touch()
        self.assert_completes(
            [
                ("inspect one.log my.", "log "),
                ("diff old.log my.", "log "),
                ("diff old.log new.log my.", ""),
                ("run --json=my.", "log "),
                ("run --build-dir my", "\\ build/"),
                ("run --seconds my.", ""),
                ("audit . -- ./app --input my.", "log "),
            ]
        )

    def test_variants_of_the_experiment_on_the_line(self):
        self.callcost("new", "my experiment")
        self.assert_completes(
            [
                ("run --only ecef-f32/noi", "nline "),
                ("run --profile black-scholes/inline/block=3", "2 "),
                ("run my\\ experiment --only 'drag/poi", "nter' "),
                ("run ~/'my experiment' --no-gpu --only=drag/l", "to "),
                ("run 'my experiment' --arch sm_90 --arch=sm_80 --only drag/lto/", "arch=sm_80 "),
                ("run absent --only dr", ""),
            ]
        )

    def test_a_launcher_answers_from_its_build_and_never_starts_one(self):
        checkout = self.folder / "checkout"
        shutil.copytree(ROOT / "setup", checkout / "setup")
        shutil.copy(ROOT / "callcost", checkout)
        self.assertEqual(self.type("checkout/callcost cal\t"), "checkout/callcost cal")
        self.assertFalse((checkout / "out").exists())
        (checkout / "out/program").mkdir(parents=True)
        (checkout / "out/program/callcost").symlink_to(CALLCOST)
        self.assertEqual(self.type("~/checkout/callcost cal\t"), "~/checkout/callcost calibrate ")


if __name__ == "__main__":
    unittest.main()
