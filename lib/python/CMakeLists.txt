# The extension module. setup.py runs this.
cmake_minimum_required(VERSION 4.4)
project(shmbus_python LANGUAGES C)

set(PYTHON_HEADERS "" CACHE PATH "The folder of Python.h")
add_subdirectory(../.. shmbus EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(_native MODULE ${sources})
set_target_properties(_native PROPERTIES
  C_STANDARD 23 C_STANDARD_REQUIRED ON
  PREFIX "" SUFFIX .abi3.so C_VISIBILITY_PRESET hidden)
target_compile_definitions(_native PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
# Python's calling conventions give most functions a parameter that they do not need.
target_compile_options(_native PRIVATE -Wall -Wextra -Wshadow -Wno-unused-parameter -fno-plt)
target_include_directories(_native SYSTEM PRIVATE ${PYTHON_HEADERS})
target_link_libraries(_native PRIVATE shmbus_static)
# The library stays private, so that it cannot be mixed up with another copy in the process.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
