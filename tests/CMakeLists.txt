enable_language(CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)

foreach(library shmbus shmbus_static)
  add_executable(consumer-${library} consumer/consumer.cpp)
  target_link_libraries(consumer-${library} PRIVATE ${library})
  target_compile_features(consumer-${library} PRIVATE cxx_std_23)
  target_compile_options(consumer-${library} PRIVATE -pedantic)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC support ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::CRITERION PkgConfig::GLIB)
target_compile_definitions(test_support PUBLIC
  BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# add_test_program(NAME LIBRARY GLOB...)
function(add_test_program name library)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support ${library})
endfunction()

# The private headers are for the tests that damage a bus.
add_test_program(shmbus-tests "shmbus-sqlite;sqlite3;shmbus_private" */*_test.c)
add_test_program(shmbus-slow shmbus slow/*.c)
add_test_program(shmbus-chaos "shmbus;shmbus-sqlite" chaos/*.c)
add_test_program(shmbus-chaos-checker "" chaos/checker/*.c)

if(TARGET shmbus-bridge)
  pkg_check_modules(NATS REQUIRED IMPORTED_TARGET libnats)
  add_test_program(shmbus-bridge-tests "shmbus;PkgConfig::NATS" bridge/*.c)
  add_dependencies(shmbus-bridge-tests busctl shmbus-bridge)
endif()

add_subdirectory(fuzz)

# These trace processes, which the sanitizers do not allow.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT SHMBUS_SANITIZE)
  add_test_program(shmbus-sweep shmbus halt/*.c)
  # It counts seats, which takes the library's private functions.
  add_test_program(shmbus-failures "shmbus_objects;shmbus_private;urcu-cds;urcu-bp" failure/*.c halt/tracer.c)
  target_include_directories(shmbus-failures PRIVATE halt)
endif()
