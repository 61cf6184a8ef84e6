pkg_check_modules(BUSCTL REQUIRED IMPORTED_TARGET glib-2.0>=2.68 jansson>=2.13 ncursesw sqlite3)

file(GLOB sources CONFIGURE_DEPENDS busctl/*.c)
add_executable(busctl ${sources})
target_link_libraries(busctl PRIVATE perf_core shmbus-sqlite PkgConfig::BUSCTL m)

add_executable(shmbus-demo example/node.c example/demo.c)
target_link_libraries(shmbus-demo PRIVATE shmbus-sqlite)

add_executable(shmbus-journal-example example/journal_service.c)
target_link_libraries(shmbus-journal-example PRIVATE shmbus)

if(SHMBUS_TESTS)
  pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
  add_executable(shmbus-uv-example example/uv_service.c)
  target_link_libraries(shmbus-uv-example PRIVATE shmbus PkgConfig::LIBUV)
endif()
