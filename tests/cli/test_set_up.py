"""The launchers' set-up, on a machine that lacks things. Nothing here reaches a network."""

import os
import shlex
import shutil
import subprocess
import sys
import unittest

from mock_driver import SOURCE, build_driver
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


class ChoiceOfToolkit(CliTest):
    """Scripts stand in for the toolkits and for micromamba, and a mock for the driver."""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "setup", self.folder / "setup")
        self.driver = build_driver(self.folder / "driver", SOURCE)
        for name in ("g++", "ninja"):
            self.provide(f"bin/{name}", "")
        self.provide("bin/meson", "echo 1.0.0")

    def provide(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    def provide_toolkit(self, folder, release, programs=("nvcc", "cuobjdump", "nvdisasm")):
        for name in programs:
            self.provide(f"{folder}/{name}", f"echo release {release}, V{release}.1")

    def choose(self, driver, *path):
        """The folders of the nvcc and the nvdisasm that set-up takes, and what it says."""
        code = (
            "import sys, pathlib, locate, programs; "
            "locate.INSTALL_FOLDER = pathlib.Path(sys.argv[1]); "
            "found = programs.provide_programs(locate.driver_release()); "
            "print(found.nvcc); print(found.nvdisasm)"
        )
        folders = os.pathsep.join(str(self.folder / folder) for folder in (*path, "bin"))
        done = subprocess.run(
            [sys.executable, "-B", "-c", code, self.folder / "local"],
            cwd=self.folder / "setup",
            env={"PATH": folders, "LD_LIBRARY_PATH": str(self.driver), "MOCK_CUDA": str(driver)},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        chosen = [os.path.relpath(each, self.folder) for each in done.stdout.splitlines()]
        return *map(os.path.dirname, chosen), done.stderr

    def test_it_is_the_first_that_the_driver_and_the_gpu_can_run(self):
        self.provide_toolkit("old", "11.8")
        self.provide_toolkit("new", "13.0")
        for release in ("12.9", "12.10"):
            self.provide_toolkit(f"local/cuda-{release}/bin", release)
        self.assertEqual(self.choose(13000, "new"), ("new", "new", ""))
        nvcc, _, said = self.choose(13000, "old", "new")
        self.assertEqual(nvcc, "new")
        self.assertIn("old/nvcc is older than CUDA 12", said)
        nvcc, _, said = self.choose(12020, "new")
        self.assertEqual(nvcc, "local/cuda-12.10/bin")
        self.assertIn("new/nvcc is too new for this driver", said)
        self.provide("bin/nvidia-smi", "echo 6.1")
        self.assertEqual(self.choose(13000, "new")[0], "local/cuda-12.10/bin")

    def test_cuda_12_is_fetched_for_its_driver_or_the_want_of_it_is_told(self):
        self.provide_toolkit("new", "13.0")
        nvcc, _, said = self.choose(12040, "new")
        self.assertEqual(nvcc, "new")
        self.assertRegex(said, "needs a toolkit of CUDA 12.*none of micromamba")
        self.provide_toolkit("packages/bin", "12.9")
        copy = shlex.join([shutil.which("cp"), "-r", str(self.folder / "packages")])
        self.provide("bin/micromamba", f'echo "$@" >../asked; {copy} "$4"')
        (self.folder / ".tools").mkdir()
        self.assertEqual(self.choose(12040, "new")[:2], (".tools/cuda-conda/bin",) * 2)
        self.assertIn("cuda-nvcc-tools=12.9", (self.folder / "asked").read_text())
        self.assertNotIn("installing", self.choose(12040, "new")[2])

    def test_an_older_toolkits_reader_is_not_borrowed(self):
        self.provide_toolkit("new", "13.0", ["nvcc"])
        self.provide_toolkit("old", "12.1")
        self.provide_toolkit(".tools/cuda/bin", "13.2", ["cuobjdump", "nvdisasm"])
        self.assertEqual(self.choose(13000, "new", "old")[:2], ("new", ".tools/cuda/bin"))


if __name__ == "__main__":
    unittest.main()
