cmake_minimum_required(VERSION 4.4)

file(STRINGS include/shmbus/bus.h version REGEX "define SHMBUS_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(shmbus VERSION ${version} LANGUAGES C
  DESCRIPTION "Channels, locks and leader election over shared memory")
include(CMakeDependentOption)

option(SHMBUS_TOOLS "Build busctl and the demo (needs GLib, Jansson, ncurses and SQLite)"
  ${PROJECT_IS_TOP_LEVEL})
option(SHMBUS_SQLITE "Build libshmbus-sqlite even without the tools" OFF)
# A copy of only this file, include/ and lib/ is enough to build the libraries.
cmake_dependent_option(SHMBUS_INSTALL "Add the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL}
  "EXISTS ${PROJECT_SOURCE_DIR}/tools/packaging" OFF)
cmake_dependent_option(SHMBUS_MANUAL "Generate the man pages (needs Python 3)" ${SHMBUS_TOOLS}
  SHMBUS_INSTALL OFF)
option(SHMBUS_TESTS "Build the tests (needs Criterion, libuv and a C++ compiler)" OFF)
option(SHMBUS_PERF "Build the benchmarks (needs ZeroMQ, hiredis and iceoryx)" OFF)
option(SHMBUS_WERROR "Treat warnings as errors" OFF)
option(SHMBUS_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SHMBUS_SANITIZE_THREADS "Build with ThreadSanitizer, and the scenarios for it" OFF)

if(SHMBUS_TESTS OR SHMBUS_PERF)
  set(SHMBUS_TOOLS ON)
endif()
if(SHMBUS_TOOLS)
  set(SHMBUS_SQLITE ON)
endif()

# Inside another project, these choices are that project's.
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  foreach(kind RUNTIME LIBRARY ARCHIVE)
    set(CMAKE_${kind}_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  endforeach()
endif()

if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "shmbus needs GCC 16 or later, and this is ${CMAKE_C_COMPILER_VERSION}")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
# The version scripts decide what is exported.
set(CMAKE_C_VISIBILITY_PRESET default)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${SHMBUS_WERROR}>:-Werror>)
# Not every linker's default. Without it, LD_LIBRARY_PATH could not replace a library of the build.
add_link_options(LINKER:--enable-new-dtags)
if(SHMBUS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(SHMBUS_SANITIZE_THREADS)
  # GCC warns of each fence, which its ThreadSanitizer does not follow.
  add_compile_options(-fsanitize=thread $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=thread)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(lib)
if(SHMBUS_TOOLS)
  add_subdirectory(perf)
  add_subdirectory(tools)
endif()
if(SHMBUS_TESTS)
  add_subdirectory(tests)
  add_subdirectory(tests/docs)
  add_subdirectory(tests/package)
endif()
if(SHMBUS_TESTS OR SHMBUS_SANITIZE_THREADS)
  add_subdirectory(tests/threads)
endif()
if(SHMBUS_INSTALL)
  add_subdirectory(tools/packaging)
endif()
