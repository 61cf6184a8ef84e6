# tests/fuzz/run makes programs of the targets. Other builds only compile them, for the linters.
option(SHMBUS_FUZZ "Link the fuzz targets with libFuzzer (needs clang)" OFF)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_custom_target(fuzzers)

set(busctl ${PROJECT_SOURCE_DIR}/tools/busctl)
if(SHMBUS_FUZZ)
  add_library(fuzzed_parsers STATIC
    ${busctl}/cli.c ${busctl}/input.c ${busctl}/recording.c ${busctl}/script.c ${busctl}/text.c
    ${PROJECT_SOURCE_DIR}/lib/sqlite/codec.c ${PROJECT_SOURCE_DIR}/lib/sqlite/outcome.c)
  target_link_libraries(fuzzed_parsers PRIVATE shmbus_private PkgConfig::GLIB PkgConfig::JANSSON sqlite3)
endif()

# A target is NAME_fuzz.c, or the folder NAME.
foreach(name cli input path process recording reply script segment text)
  file(GLOB sources CONFIGURE_DEPENDS ${name}_fuzz.c ${name}/*.c)
  add_library(${name}_fuzz OBJECT ${sources})
  target_include_directories(${name}_fuzz PRIVATE . ${busctl})
  target_link_libraries(${name}_fuzz PUBLIC shmbus_private PkgConfig::GLIB PkgConfig::JANSSON m)
  if(SHMBUS_FUZZ)
    add_executable(fuzz-${name} $<TARGET_OBJECTS:shmbus_objects>)
    target_link_libraries(fuzz-${name} PRIVATE ${name}_fuzz fuzzed_parsers urcu-cds urcu-bp)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
  endif()
endforeach()

if(SHMBUS_FUZZ)
  target_link_options(fuzz-cli PRIVATE LINKER:--wrap=exit)
  # The library compares so many words that tracing them costs more runs than it saves.
  target_compile_options(shmbus_objects PRIVATE -fno-sanitize-coverage=trace-cmp)
  # Coverage of this harness would steer nothing, and would slow its scans of the file.
  target_compile_options(segment_fuzz PRIVATE -fno-sanitize=fuzzer-no-link)
endif()
