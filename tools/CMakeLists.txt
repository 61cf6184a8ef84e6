pkg_check_modules(BUSCTL REQUIRED IMPORTED_TARGET glib-2.0>=2.68 jansson>=2.13 ncursesw sqlite3)

file(GLOB sources CONFIGURE_DEPENDS busctl/*.c)
add_executable(busctl ${sources})
target_link_libraries(busctl PRIVATE perf_core shmbus-sqlite PkgConfig::BUSCTL m)

pkg_check_modules(NATS IMPORTED_TARGET libnats>=3.4)
set(SHMBUS_BRIDGE AUTO CACHE STRING "Build shmbus-bridge: ON, OFF, or AUTO for where libnats is")
if(SHMBUS_BRIDGE AND NATS_FOUND)
  pkg_check_modules(BRIDGE REQUIRED IMPORTED_TARGET glib-2.0>=2.68 jansson>=2.13)
  file(GLOB sources CONFIGURE_DEPENDS bridge/*.c)
  add_executable(shmbus-bridge ${sources} busctl/bridge_options.c busctl/cli.c busctl/text.c)
  target_include_directories(shmbus-bridge PRIVATE busctl)
  target_link_libraries(shmbus-bridge PRIVATE shmbus PkgConfig::BRIDGE PkgConfig::NATS m)
elseif(SHMBUS_BRIDGE AND NOT SHMBUS_BRIDGE STREQUAL "AUTO")
  message(FATAL_ERROR "SHMBUS_BRIDGE needs the NATS C client, 3.4 or later (libnats-dev)")
endif()

add_executable(shmbus-demo example/node.c example/demo.c)
target_link_libraries(shmbus-demo PRIVATE shmbus-sqlite)

add_executable(shmbus-journal-example example/journal_service.c)
target_link_libraries(shmbus-journal-example PRIVATE shmbus)

if(SHMBUS_TESTS)
  pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
  add_executable(shmbus-uv-example example/uv_service.c)
  target_link_libraries(shmbus-uv-example PRIVATE shmbus PkgConfig::LIBUV)
endif()
