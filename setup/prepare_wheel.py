"""The set-up of a build by pip: provides the C++ libraries, and prints the path of nvcc."""

import sys

from common import SetupError
from libraries import provide_libraries
from locate import best_nvcc, every_nvcc, is_usable

if __name__ == "__main__":
    nvcc = best_nvcc(every_nvcc(), newest=None)
    if not nvcc:
        sys.exit(
            "callcost needs the CUDA toolkit, and nvcc is not on PATH or in /usr/local/cuda/bin.\n"
            "Put its folder on PATH, or set CUDA_HOME."
        )
    if not is_usable(nvcc, newest=None):
        sys.exit(
            f"callcost needs CUDA 12.0 or later, and {nvcc} is older.\n"
            "Put the folder of a later nvcc on PATH, or set CUDA_HOME."
        )
    try:
        provide_libraries(for_tests=False)
    except SetupError as error:
        sys.exit(str(error))
    print(nvcc)
