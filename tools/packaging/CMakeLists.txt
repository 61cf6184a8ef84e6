# What `cmake --install` lays out. Its parts find each other by relative paths, so it can be moved.
include(GNUInstallDirs)

include(libraries.cmake)
if(SHMBUS_TOOLS)
  include(programs.cmake)
endif()
if(SHMBUS_MANUAL)
  add_subdirectory(manual)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

if(PROJECT_IS_TOP_LEVEL AND SHMBUS_TOOLS AND SHMBUS_MANUAL)
  add_subdirectory(deb)
endif()
