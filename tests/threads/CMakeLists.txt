pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)

# A new file of SCENARIO()s in this folder needs no rule of its own.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(shmbus-threads ${sources} ../support/pattern.c)
target_include_directories(shmbus-threads PRIVATE ../support)
target_link_libraries(shmbus-threads PRIVATE shmbus shmbus-sqlite PkgConfig::GLIB)
