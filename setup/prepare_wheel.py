"""The set-up of a build by pip: provides the C++ libraries, and prints the path of nvcc."""

import sys

from common import SetupError
from libraries import provide_libraries
from locate import find_nvcc

if __name__ == "__main__":
    nvcc = find_nvcc()
    if not nvcc:
        sys.exit(
            "callcost needs the CUDA toolkit, and nvcc is not on PATH or in /usr/local/cuda/bin.\n"
            "Put its folder on PATH, or set CUDA_HOME."
        )
    try:
        provide_libraries(for_tests=False)
    except SetupError as error:
        sys.exit(str(error))
    print(nvcc)
