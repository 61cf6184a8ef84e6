"""Has CMake build the extension, since that knows how to build and link the C library."""

import os
import re
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

HERE = Path(__file__).resolve().parent


class BuildWithCMake(build_ext):
    def build_extension(self, extension):
        module = Path(self.get_ext_fullpath(extension.name)).resolve()
        self.spawn([
            "cmake", "-S", str(HERE), "-B", self.build_temp, "-DCMAKE_BUILD_TYPE=Release",
            f"-DPYTHON_HEADERS={sysconfig.get_path('include')}",
            f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={module.parent}",
        ])
        self.spawn([
            "cmake", "--build", self.build_temp, "--target", "_native",
            "--parallel", str(len(os.sched_getaffinity(0))),
        ])


header = (HERE / "../../include/shmbus/bus.h").read_text()
setup(
    version=re.search(r'define SHMBUS_VERSION "(.*)"', header)[1],
    ext_modules=[Extension("shmbus._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithCMake},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
