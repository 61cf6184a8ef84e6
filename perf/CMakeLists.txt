pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET libzmq hiredis sqlite3 liburcu-cds liburcu-bp)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(shmbus-perf ${sources})
# Vectorised, so that writing and checking a large payload does not hide the transport.
target_compile_options(shmbus-perf PRIVATE -O3)
target_link_libraries(shmbus-perf PRIVATE shmbus-sqlite PkgConfig::PEERS m)
target_compile_definitions(shmbus-perf PRIVATE BUILD_DIR="${PROJECT_BINARY_DIR}")
