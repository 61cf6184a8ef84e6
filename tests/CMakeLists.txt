enable_language(CXX)
pkg_check_modules(TESTING REQUIRED IMPORTED_TARGET criterion glib-2.0)

foreach(library shmbus shmbus_static)
  add_executable(consumer-${library} consumer/consumer.cpp)
  target_link_libraries(consumer-${library} PRIVATE ${library})
  target_compile_options(consumer-${library} PRIVATE -std=c++11 -pedantic)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS support/*.c */*_test.c)
add_executable(shmbus-tests ${sources})
target_include_directories(shmbus-tests PRIVATE support)
target_link_libraries(shmbus-tests PRIVATE shmbus shmbus_private PkgConfig::TESTING)
target_compile_definitions(shmbus-tests PRIVATE
  BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}")
