"""The launchers' set-up, on a machine that lacks things. Nothing here reaches a network."""

import os
import shutil
import subprocess
import sys
import unittest

from support import ROOT, CliTest


class SetUp(CliTest):
    def launch(self, *programs, **environment):
        """A bare checkout's ./callcost, with only those programs on PATH."""
        shutil.copytree(ROOT / "setup", self.folder / "setup")
        shutil.copy(ROOT / "callcost", self.folder)
        path = self.folder / "bin"
        path.mkdir()
        (path / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (path / "python3").chmod(0o755)
        for name in ("dirname", "readlink", *programs):
            (path / name).symlink_to(shutil.which(name))
        done = subprocess.run(
            [self.folder / "callcost", "--version"],
            env={"PATH": str(path), **environment},
            capture_output=True,
            text=True,
        )
        self.assertEqual((done.returncode, done.stdout), (3, ""), done.stderr)
        return done.stderr

    def test_a_missing_compiler_is_named_with_its_command(self):
        self.assertIn("sudo apt-get install g++", self.launch())

    def test_with_no_index_the_pip_command_is_given(self):
        said = self.launch("g++", PIP_NO_INDEX="1", PIP_CONFIG_FILE=os.devnull)
        self.assertRegex(
            said, r"(?s)cannot install.*-m pip install.*meson|apt-get install python3-venv"
        )

    def test_a_library_that_cannot_be_had_is_named_with_its_command(self):
        code = "import libraries; libraries.provide_libraries(for_tests=False)"
        done = subprocess.run(
            [sys.executable, "-B", "-c", code],
            cwd=ROOT / "setup",
            env={"PATH": "", "CXX": "/bin/false"},
            capture_output=True,
            text=True,
        )
        self.assertIn(
            "sudo apt-get install libfmt-dev libcli11-dev nlohmann-json3-dev", done.stderr
        )

    def test_a_build_shows_its_progress_in_a_log_and_leaves_standard_output_alone(self):
        (self.folder / "build.ninja").write_text(
            "rule cc\n  command = touch $out\n  description = Compiling $out\n"
            "build a: cc\nbuild b: cc a\nbuild c: cc b\n"
        )
        code = (
            "import os, sys, types, launch; launch.BUILD = sys.argv[1]; "
            "launch.BuildProgress.SECONDS_BETWEEN_LINES = 0; "
            "launch.build(types.SimpleNamespace(ninja=os.environ['NINJA']), 'c')"
        )
        command = [sys.executable, "-B", "-c", code, self.folder]
        first, again = (
            subprocess.run(command, cwd=ROOT / "setup", capture_output=True, text=True)
            for _ in range(2)
        )
        self.assertRegex(first.stderr, r"(?s)2 of 3 steps done.*3 of 3 steps done")
        self.assertEqual((first.stdout, again.stdout, again.stderr), ("", "", ""))


if __name__ == "__main__":
    unittest.main()
