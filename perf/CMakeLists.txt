pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# What needs no peer's package. `busctl bench` runs on it too.
file(GLOB sources CONFIGURE_DEPENDS core/*.c)
add_library(perf_core STATIC ${sources})
target_include_directories(perf_core PUBLIC core)
# Vectorised, so that writing and checking a large payload does not hide the transport.
target_compile_options(perf_core PRIVATE -O3)
target_link_libraries(perf_core PUBLIC shmbus PRIVATE PkgConfig::JANSSON m)

if(SHMBUS_PERF)
  pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET libzmq hiredis sqlite3 liburcu-cds liburcu-bp)
  # Its CMake package would need a C++ compiler.
  file(GLOB iceoryx_folders /usr/include/iceoryx/* /usr/local/include/iceoryx/*)
  find_path(ICEORYX_HEADERS iceoryx_binding_c/publisher.h HINTS ${iceoryx_folders} REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS *.c cases/*.c peers/*.c)
  add_executable(shmbus-perf ${sources})
  target_include_directories(shmbus-perf PRIVATE cases peers)
  target_include_directories(shmbus-perf SYSTEM PRIVATE ${ICEORYX_HEADERS})
  target_link_libraries(shmbus-perf PRIVATE perf_core shmbus-sqlite PkgConfig::PEERS iceoryx_binding_c)
  target_compile_definitions(shmbus-perf PRIVATE BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()

# Built on request, by perf/count/run.
add_executable(shmbus-count EXCLUDE_FROM_ALL count/main.c
  cases/growth.c cases/growth_handles.c cases/growth_locks.c cases/growth_values.c)
target_include_directories(shmbus-count PRIVATE cases)
target_link_libraries(shmbus-count PRIVATE perf_core)

# Built on request, by perf/bridge/run.
pkg_check_modules(BRIDGE_PERF QUIET IMPORTED_TARGET libnats glib-2.0)
if(BRIDGE_PERF_FOUND)
  add_executable(shmbus-bridge-perf EXCLUDE_FROM_ALL bridge/main.c)
  target_link_libraries(shmbus-bridge-perf PRIVATE perf_core PkgConfig::BRIDGE_PERF)
  target_compile_definitions(shmbus-bridge-perf PRIVATE BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()
