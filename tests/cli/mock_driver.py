"""A libcuda.so.1 whose one GPU runs nothing, with only the functions of CUDA 12.1's driver."""

import re
import subprocess

from support import toolkit

SOURCE = """#include <stdlib.h>
#include <string.h>
static int setting(const char* name) { return getenv(name) ? atoi(getenv(name)) : 0; }
static const char* said = "planted";
int cuDriverGetVersion(int* version) { *version = setting("MOCK_CUDA"); return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGetName(char* name) { strcpy(name, "mock"); return 0; }
int cuDeviceGetAttribute(int* value, int which) { *value = which == 76 ? 0 : 8; return 0; }
int cuModuleLoadData(void) { return setting("MOCK_LOAD_ERROR"); }
int cuMemHostAlloc(void** memory, size_t size) { *memory = calloc(1, size); return 0; }
int cuGetErrorName(int error, const char** name) { *name = "MOCK"; return 0; }
int cuGetErrorString(int error, const char** text) { *text = said; return 0; }
int cuEventElapsedTime(void) { said = "the first version"; return 1; }
"""
SECOND_VERSION = 'int cuEventElapsedTime_v2(void) { said = "the second version"; return 1; }\n'


def stub_of(version):
    """NVIDIA's library for linking, which has all the functions of that release's driver."""
    (stub,) = toolkit(version).parents[1].glob("targets/*/lib/stubs/libcuda.so")
    return stub


def functions_of(version):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", stub_of(version)], text=True)
    return set(re.findall(r" T (cu\w+)", symbols))


def build_driver(folder, source):
    folder.mkdir()
    command = ["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    return folder


def whole_driver(folder, more=""):
    """Its GPU is an sm_80. A function that SOURCE does not define succeeds."""
    rest = functions_of("12.1") - set(re.findall(r"int (cu\w+)", SOURCE))
    aliases = "".join(f'int {name}(void) __attribute__((alias("succeed")));\n' for name in rest)
    return build_driver(folder, f"{SOURCE}{more}int succeed(void) {{ return 0; }}\n{aliases}")
