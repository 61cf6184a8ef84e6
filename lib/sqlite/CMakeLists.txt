pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.37)

# It reaches the bus through the public calls alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(shmbus-sqlite SHARED ${sources} ../os/arguments.c)
target_link_libraries(shmbus-sqlite PUBLIC shmbus PRIVATE shmbus_private PkgConfig::SQLITE)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/shmbus-sqlite.map)
target_link_options(shmbus-sqlite PRIVATE LINKER:--version-script=${exports})
set_target_properties(shmbus-sqlite PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
