option(SHMBUS_SQLITE "Build libshmbus-sqlite, which the tools need" ${SHMBUS_TOOLS})

pkg_check_modules(ATOMIC_OPS REQUIRED IMPORTED_TARGET atomic_ops)
pkg_check_modules(URCU REQUIRED IMPORTED_TARGET liburcu-cds liburcu-bp)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# What it takes to include the private headers.
add_library(shmbus_private INTERFACE)
target_include_directories(shmbus_private INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(shmbus_private SYSTEM INTERFACE
  ${ATOMIC_OPS_INCLUDE_DIRS} ${URCU_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIRS})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(shmbus_private INTERFACE -mcx16 -mprfchw)
endif()

# Each folder uses only those before it, except that channel and lock do not know each other.
set(layers os segment client loop channel lock leader peer service store cache event inspect)
list(TRANSFORM layers APPEND "/*.c")
file(GLOB sources CONFIGURE_DEPENDS ${layers})
add_library(shmbus_objects OBJECT ${sources})
target_link_libraries(shmbus_objects PRIVATE shmbus_private)
target_compile_options(shmbus_objects PRIVATE -fno-semantic-interposition -fno-plt)
set_target_properties(shmbus_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(shmbus SHARED $<TARGET_OBJECTS:shmbus_objects>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/shmbus.map)
# nodelete: the fork handlers and life threads must outlast a dlclose().
target_link_options(shmbus PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(shmbus PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

# The archive holds one object, whose private names cannot clash with a program's.
add_custom_command(OUTPUT shmbus.o
  COMMAND ${CMAKE_LINKER} -r -o shmbus.o $<TARGET_OBJECTS:shmbus_objects>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=shmbus_* shmbus.o
  DEPENDS shmbus_objects $<TARGET_OBJECTS:shmbus_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(shmbus_static STATIC shmbus.o)
set_target_properties(shmbus_static PROPERTIES OUTPUT_NAME shmbus LINKER_LANGUAGE C)

foreach(library shmbus shmbus_static)
  target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${library} PUBLIC Threads::Threads PRIVATE PkgConfig::URCU)
endforeach()

if(SHMBUS_SQLITE)
  add_subdirectory(sqlite)
endif()
