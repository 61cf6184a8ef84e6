pkg_check_modules(ZEROMQ REQUIRED IMPORTED_TARGET libzmq)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(shmbus-perf ${sources})
# Vectorised, so that writing and checking a large payload does not hide the transport.
target_compile_options(shmbus-perf PRIVATE -O3)
target_link_libraries(shmbus-perf PRIVATE shmbus PkgConfig::ZEROMQ m)
