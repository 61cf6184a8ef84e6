# The manual's C fragments, inside tests that give them what they assume and check what they did.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} extract.awk)

# Now, not in the build, so that the linters find what these tests include.
set(examples ${PROJECT_BINARY_DIR}/examples)
file(REMOVE_RECURSE ${examples})
file(MAKE_DIRECTORY ${examples})
execute_process(COMMAND awk -v folder=${examples} -f ${CMAKE_CURRENT_SOURCE_DIR}/extract.awk ${pages}
  COMMAND_ERROR_IS_FATAL ANY)

add_test_program(shmbus-docs shmbus-sqlite *.c)
target_include_directories(shmbus-docs PRIVATE ${examples})
target_compile_options(shmbus-docs PRIVATE -Werror)
# So that a mistake in the manual does not keep the other tests from building.
set_target_properties(shmbus-docs PROPERTIES EXCLUDE_FROM_ALL ON)
