"""Builds that are read from folders and databases, and what the audit says of their binaries."""

import shutil
import unittest

from projects import TWO_UNITS, SmallProject, calls_in

RULES = (
    "rule cc\n  command = nvcc -arch=sm_80 -Xcompiler -fPIC -dc $in -o $out\n"
    "build f.o: cc f.cu\nbuild main.o: cc main.cu\n"
)
LINK = ("nvcc", "-arch=sm_80", "-Xcompiler", "-fPIC", "-shared")


class PlainNinja(SmallProject):
    def test_a_module_with_no_soname_whether_or_not_ninja_links_it(self):
        link = (
            f"rule link\n  command = {' '.join(LINK)} $in -o $out\nbuild ext.so: link main.o f.o\n"
        )
        self.write(
            TWO_UNITS | {"my rules.ninja": RULES, "build.ninja": f"include my$ rules.ninja\n{link}"}
        )
        self.command("ninja")
        for manifest in (None, RULES):
            if manifest:
                self.write({"build.ninja": manifest})
            result = self.audit(".", "--only=lto")
            self.assertEqual([calls_in(build) for build in result["builds"]], [1, 0])
            self.assertEqual((result["target"], result["agrees_with_binary"]), ("ext.so", True))


class DatabaseInCMakeFolder(SmallProject):
    def test_it_is_read_where_cmake_has_no_command_of_nvcc(self):
        lists = "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\n"
        self.write(TWO_UNITS | {"CMakeLists.txt": lists})
        self.command("cmake", "-B", "b")
        self.write_database("nvcc -arch=sm_80 -dc ../main.cu", "nvcc -arch=sm_80 -dc ../f.cu")
        shutil.move(self.project / "compile_commands.json", self.project / "b")
        result = self.audit("b/compile_commands.json", "--only=lto")
        self.assertEqual([calls_in(build) for build in result["builds"]], [1, 0])
        self.assertNotIn("CMakeLists.txt", result["text"])


class Agreement(SmallProject):
    def test_a_fresh_binary_agrees_whatever_its_link_order_and_libraries(self):
        for name in "abc":
            self.write(
                {
                    f"{name}.cu": f"__constant__ float c{name}[4];\n"
                    f"__global__ void {name}(float* p) {{ *p = c{name}[1]; }}\n"
                    f"void go_{name}() {{ {name}<<<1, 1>>>(0); }}\n"
                    + ("int main() {}\n" if name == "a" else "")
                }
            )
        self.command("nvcc", "-arch=sm_80", "-dc", "a.cu", "b.cu")
        self.command("nvcc", "-arch=sm_80", "-c", "c.cu")
        self.command("nvcc", "-arch=sm_80", "b.o", "a.o", "-o", "app")
        self.write_database("nvcc -arch=sm_80 -dc a.cu", "nvcc -arch=sm_80 -dc b.cu")
        self.assertIs(self.audit(".", "--only=as-built")["agrees_with_binary"], True)

        self.command("nvcc", "-arch=sm_80", "b.o", "a.o", "c.o", "-o", "app")
        result = self.audit(".", "--only=as-built")
        self.assertIsNot(result["agrees_with_binary"], False)
        self.assertIn("app also has c(float*), which the audit leaves out", result["text"])
        self.assertIn("No other build could be made", result["text"])
        self.assert_audit_refused(["app"], "app is a binary", "callcost record", "callcost inspect")

        self.command("nvcc", "-arch=sm_90", "b.o", "a.o", "-o", "app")
        result = self.audit(".", "--only=as-built")
        self.assertIsNone(result["agrees_with_binary"])
        self.assertIn("its launches fail", result["warnings"][0])


if __name__ == "__main__":
    unittest.main()
