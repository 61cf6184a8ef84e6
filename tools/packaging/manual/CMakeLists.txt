# The man pages, from the headers' comments and from busctl's --help and manual.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(generators ${CMAKE_CURRENT_SOURCE_DIR})

# The folder is made anew, so that a call that is gone leaves no page.
add_custom_command(OUTPUT man3/shmbus.3
  COMMAND ${CMAKE_COMMAND} -E rm -rf man3
  COMMAND Python3::Interpreter -B ${generators}/library_pages.py ${PROJECT_VERSION} man3
    ${PROJECT_SOURCE_DIR}/include/shmbus.h ${headers}
  DEPENDS library_pages.py header.py roff.py ${PROJECT_SOURCE_DIR}/include/shmbus.h ${headers}
  VERBATIM)
set(pages man3/shmbus.3)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man3 TYPE MAN)

if(SHMBUS_TOOLS)
  add_custom_command(OUTPUT shmbusctl.1
    COMMAND Python3::Interpreter -B ${generators}/tool_page.py ${PROJECT_VERSION}
      $<TARGET_FILE:busctl> ${PROJECT_SOURCE_DIR}/docs/busctl.md shmbusctl.1
    DEPENDS tool_page.py roff.py ${programs} ${PROJECT_SOURCE_DIR}/docs/busctl.md
    VERBATIM)
  list(APPEND pages shmbusctl.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shmbusctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

add_custom_target(shmbus_manual ALL DEPENDS ${pages})
