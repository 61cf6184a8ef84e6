# Builds shmbus.node, with the C library inside. `npm pack` and `npm install` run this.
cmake_minimum_required(VERSION 4.4)
project(shmbus_node LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_subdirectory(../.. core EXCLUDE_FROM_ALL)

find_program(NODE node REQUIRED)
execute_process(COMMAND ${NODE} -p "path.resolve(process.execPath, '../../include/node')"
  OUTPUT_VARIABLE beside_node OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(NODE_HEADERS node_api.h HINTS ${beside_node} REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(addon MODULE ${sources})
target_compile_definitions(addon PRIVATE _GNU_SOURCE NAPI_VERSION=10)
target_compile_options(addon PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${SHMBUS_WERROR}>:-Werror>)
target_include_directories(addon SYSTEM PRIVATE ${NODE_HEADERS})
target_link_libraries(addon PRIVATE shmbus_static)
# nodelete: Node unloads an addon when a worker ends, and the fork handlers must outlast that.
target_link_options(addon PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
set_target_properties(addon PROPERTIES
  C_STANDARD 23 C_STANDARD_REQUIRED ON
  C_VISIBILITY_PRESET hidden OUTPUT_NAME shmbus PREFIX "" SUFFIX .node)
