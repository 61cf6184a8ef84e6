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

# shmbus_add_libraries(NAME OBJECTS): the targets NAME and NAME_static, from an object library and
# the version script NAME.map.
function(shmbus_add_libraries name objects)
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # objcopy cannot hide a name in the compiler's intermediate code.
  target_compile_options(${objects} PRIVATE -fno-lto)

  add_library(${name} SHARED $<TARGET_OBJECTS:${objects}>)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${name}.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

  # The archive holds one object, whose private names cannot clash with a program's.
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_LINKER} -r -o ${name}.o $<TARGET_OBJECTS:${objects}>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=shmbus_* ${name}.o
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}_static STATIC ${name}.o)
  set_target_properties(${name}_static PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
endfunction()

# Each folder uses only those before it, except that channel and lock do not know each other.
set(layers os segment client loop channel lock leader peer service store cache event inspect)
list(TRANSFORM layers APPEND "/*.c")
file(GLOB sources CONFIGURE_DEPENDS ${layers})
add_library(shmbus_objects OBJECT ${sources})
target_link_libraries(shmbus_objects PRIVATE shmbus_private)
target_compile_options(shmbus_objects PRIVATE -fno-semantic-interposition -fno-plt)

shmbus_add_libraries(shmbus shmbus_objects)
# nodelete: the fork handlers and life threads must outlast a dlclose().
target_link_options(shmbus PRIVATE LINKER:-z,nodelete)
foreach(library shmbus shmbus_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PUBLIC Threads::Threads PRIVATE $<BUILD_INTERFACE:PkgConfig::URCU>)
endforeach()
# By name once installed, so that users of the shared library need not have liburcu's files.
target_link_libraries(shmbus_static INTERFACE "$<INSTALL_INTERFACE:urcu-cds;urcu-bp>")

add_library(shmbus::shmbus ALIAS shmbus)
add_library(shmbus::static ALIAS shmbus_static)
set_target_properties(shmbus_static PROPERTIES EXPORT_NAME static)

if(SHMBUS_SQLITE)
  add_subdirectory(sqlite)
endif()
