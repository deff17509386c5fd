"""`callcost runtimes`. Scripts stand in for the package managers, which CI itself runs for real."""

import json
import sys
import unittest

from hosts import runtime_homes
from support import CliTest

INSTALLER = """#!{python}
import json, pathlib, sys
with open({log!r}, "a") as log:
    print(json.dumps([pathlib.Path(sys.argv[0]).name, *sys.argv[1:]]), file=log)
if "--prefix" in sys.argv:
    home = pathlib.Path(sys.argv[sys.argv.index("--prefix") + 1], "lib")
    for name in ["jvm/bin/java", "jvm/bin/javac", "jvm/include/jni.h", "dotnet/dotnet",
                 "dotnet/sdk/10.0.1/Roslyn/bincore/csc.dll",
                 "dotnet/packs/Microsoft.NETCore.App.Ref/10.0.1/ref/net10.0/System.Runtime.dll"]:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
"""


class Runtimes(CliTest):
    def setUp(self):
        super().setUp()
        self.own = self.folder / "own [runtimes]"
        self.log = self.folder / "log"
        self.bare = {"PATH": str(self.folder), "CALLCOST_RUNTIMES": str(self.own)}

    def provide(self, *programs):
        for name in programs:
            script = self.folder / name
            script.write_text(INSTALLER.format(python=sys.executable, log=str(self.log)))
            script.chmod(0o755)

    def commands(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def test_it_lists_what_host_and_phases_need_and_installs_nothing_unasked(self):
        self.provide("micromamba", "apt-get", "sudo")
        homes = runtime_homes(env=self.bare)
        self.assertLessEqual({"lua", "jna", "pocl", "vulkan", "lavapipe", "glslang"}, set(homes))
        self.assertIsNone(homes["dotnet"])
        self.assertFalse(self.log.exists())

    def test_conda_installs_into_its_own_folder_once_and_spares_apt(self):
        self.provide("mamba", "conda", "apt-get", "sudo")
        for _ in range(2):
            self.callcost("runtimes", "--install", "jdk", "dotnet", env=self.bare)
        channel = ["--override-channels", "--channel", "conda-forge"]
        prefix = ["--prefix", str(self.own / "conda")]
        self.assertEqual(
            self.commands(), [["mamba", "create", "--yes", *prefix, *channel, "dotnet-sdk>=8"]]
        )

        # A JDK that is too old still serves JNI.
        jdk = self.own / "conda/lib/jvm"
        for version, has_ffm in [(65, False), (66, True)]:
            (jdk / "include/classfile_constants.h").write_text(f"MAJOR_VERSION {version}\n")
            homes = runtime_homes(env=self.bare)
            self.assertEqual((homes["jdk"], homes["jdk22"] == str(jdk)), (str(jdk), has_ffm))

    def test_apt_has_its_turn_without_conda_and_what_is_still_missing_is_named(self):
        self.provide("apt-get", "sudo")
        done = self.callcost("runtimes", "--install", "jdk", "dotnet", env=self.bare, expect=3)
        self.assertIn("micromamba, mamba or conda", done.stderr)
        self.assertIn("still missing: jdk and dotnet", done.stderr)
        update, install = self.commands()
        self.assertEqual((update[-1], install[-1]), ("update", "default-jdk-headless"))

    def test_a_row_stands_for_what_it_needs(self):
        self.assertRegex(self.callcost("runtimes", "pinvoke").stdout, r"^\s*dotnet ")

    def test_an_unknown_name_is_refused(self):
        self.assert_refused(["runtimes", "--install", "dotnot"], "Did you mean dotnet?")


if __name__ == "__main__":
    unittest.main()
