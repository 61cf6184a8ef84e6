pkg_check_modules(SHMBUS_SQLITE3 REQUIRED IMPORTED_TARGET sqlite3>=3.37)

# It reaches the bus through the public calls alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(shmbus_sqlite_objects OBJECT ${sources} ../os/arguments.c)
target_link_libraries(shmbus_sqlite_objects PRIVATE shmbus_private PkgConfig::SHMBUS_SQLITE3)

shmbus_add_libraries(shmbus-sqlite shmbus_sqlite_objects)
target_link_libraries(shmbus-sqlite PUBLIC shmbus PRIVATE PkgConfig::SHMBUS_SQLITE3)
target_link_libraries(shmbus-sqlite_static PUBLIC shmbus_static
  PRIVATE $<BUILD_INTERFACE:PkgConfig::SHMBUS_SQLITE3> $<INSTALL_INTERFACE:sqlite3>)

add_library(shmbus::sqlite ALIAS shmbus-sqlite)
add_library(shmbus::sqlite_static ALIAS shmbus-sqlite_static)
set_target_properties(shmbus-sqlite PROPERTIES EXPORT_NAME sqlite)
set_target_properties(shmbus-sqlite_static PROPERTIES EXPORT_NAME sqlite_static)
