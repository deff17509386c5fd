"""A signal or a full temporary folder leaves nothing behind, and is not blamed on an input."""

import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from contextlib import suppress
from pathlib import Path

from builds import FOLDER, SOURCES, tool
from experiments import ExperimentTest
from support import CALLCOST, FIXTURES, NVCC


class TemporaryFolderTest(ExperimentTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.temporary)}

    def write_project(self, mode="-c"):
        shutil.copytree(SOURCES, self.folder, dirs_exist_ok=True)
        words = [shutil.which(NVCC), "-arch=sm_90", mode, "kernels.cu"]
        entry = {"directory": ".", "file": "kernels.cu", "arguments": words}
        (self.folder / "compile_commands.json").write_text(json.dumps([entry]))
        return ["audit", ".", "--build-dir", "cache"]


class Signals(TemporaryFolderTest):
    def start(self, *arguments, launcher=(), **options):
        program = subprocess.Popen(
            [*launcher, CALLCOST, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options},
        )
        self.enterContext(program)
        self.addCleanup(program.kill)
        return program

    def running(self):
        """The names of the processes that this test has caused."""
        names = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"TMPDIR={self.temporary}".encode() in (process / "environ").read_bytes():
                    names.append((process / "comm").read_text().strip())
        return names

    def wait_for(self, name, program):
        while name not in self.running():
            self.assertIsNone(program.poll(), f"it never started {name}")
            time.sleep(0.01)

    def assert_ends_cleanly(self, program, code):
        self.assertEqual(program.wait(60), code)
        self.assertEqual((self.running(), os.listdir(self.temporary)), ([], []))

    def stall(self, name):
        """In place of that tool, one that makes a temporary file and waits for a child."""
        (self.folder / name).write_text("#!/bin/sh\nmktemp\nsleep 600 &\nwait\n")
        (self.folder / name).chmod(0o755)
        self.environment["PATH"] = f"{self.folder}:{os.environ['PATH']}"

    def test_each_signal_ends_an_audit_with_its_compilers(self):
        audit = self.write_project()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            with self.subTest(number.name):
                program = self.start(*audit)
                self.wait_for("cudafe++", program)
                program.send_signal(number)
                self.assert_ends_cleanly(program, 130)

    def test_a_run_takes_the_compilers_under_ninja_with_it(self):
        program = self.start("run", "--no-gpu", "--only=copy-f32/*", "--build-dir=my build")
        self.wait_for("cicc", program)
        program.send_signal(signal.SIGHUP)
        self.assert_ends_cleanly(program, 130)

    def test_a_run_takes_the_compiler_that_checks_its_arguments_with_it(self):
        self.start_new()
        program = self.start(*self.RUN, "--no-gpu")
        self.wait_for("cicc", program)
        program.send_signal(signal.SIGHUP)
        self.assert_ends_cleanly(program, 130)

    def test_inspect_cleans_up_and_then_dies_of_the_signal(self):
        self.stall("ar")
        (self.folder / "thin.a").write_text("!<thin>\n")
        program = self.start("inspect", "thin.a")
        self.wait_for("sleep", program)
        program.send_signal(signal.SIGTERM)
        self.assert_ends_cleanly(program, -signal.SIGTERM)

    def test_nohup_is_respected(self):
        self.start_new()
        run = [*self.RUN, "--no-gpu", "--only=*/inline"]
        program = self.start(*run, launcher=["nohup"], start_new_session=True)
        self.wait_for("cicc", program)
        os.killpg(program.pid, signal.SIGHUP)  # as a shell does when its terminal closes
        self.assert_ends_cleanly(program, 0)

    def test_a_reader_that_has_gone_costs_neither_the_result_nor_the_page(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        stored = FIXTURES / "format-1/inspect.json"
        program = self.start("inspect", stored, "--json=r", "--html=p", stdout=writer)
        self.assert_ends_cleanly(program, -signal.SIGPIPE)
        self.assertEqual(sorted(os.listdir(self.folder)), ["p", "r", "tmp"])


class FullFolder(TemporaryFolderTest):
    def run_with_room(self, size, *arguments):
        """With a file system of that size for TMPDIR, which only this command sees."""
        mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        mount += [f'mount -t tmpfs -o size={size} none "$TMPDIR" && exec "$@"', "sh"]
        options = {"cwd": self.folder, "env": self.environment, "capture_output": True}
        if subprocess.run([*mount, "true"], **options).returncode:
            self.skipTest("this system lets no user mount a file system")
        return subprocess.run([*mount, CALLCOST, *arguments], text=True, **options)

    def assert_blames_the_folder(self, done):
        said = " ".join((done.stdout + done.stderr).split())
        self.assertEqual(done.returncode, 3, said)
        self.assertIn(f"temporary folder {self.temporary}", said)
        self.assertIn("set TMPDIR", said)
        self.assertNotIn("damaged", said)

    def test_a_binary_is_not_called_damaged(self):
        for flags in ([], ["-lineinfo"]):
            with self.subTest(flags):
                tool(NVCC, "-arch=sm_90", *flags, "-c", SOURCES / "kernels.cu", "-o", "kernels.o")
                self.assert_blames_the_folder(
                    self.run_with_room("4k", "inspect", FOLDER / "kernels.o", "--calls")
                )

    def test_a_compiler_that_runs_out_of_room_is_not_blamed_on_the_source(self):
        audit = self.write_project()
        for size in ("256k", "2m"):
            with self.subTest(size):
                self.assert_blames_the_folder(self.run_with_room(size, *audit))
        self.assertEqual(self.result(*audit)["builds"][0]["status"], "static")

    def test_a_device_link_that_reads_its_own_cut_file_is_not_remembered_as_failed(self):
        audit = [*self.write_project("-dc"), "--only=as-built"]
        self.callcost(*audit)
        (link,) = self.folder.glob("cache/as-built/*/callcost_device_link.o")
        link.unlink()
        self.assert_blames_the_folder(self.run_with_room("80k", *audit))
        self.callcost(*audit)

    def test_a_variant_fails_with_that_cause(self):
        self.start_new()
        run = [*self.RUN, "--no-gpu", "--only=*/inline"]
        self.assert_blames_the_folder(self.run_with_room("256k", *run))


if __name__ == "__main__":
    unittest.main()
