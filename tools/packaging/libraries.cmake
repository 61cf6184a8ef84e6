# The libraries, their headers, and the files by which pkg-config and CMake find them.
include(CMakePackageConfigHelpers)

set(libraries shmbus)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/shmbus/*.h)
if(SHMBUS_SQLITE)
  list(APPEND libraries shmbus-sqlite)
  set_property(TARGET shmbus-sqlite APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  set_property(TARGET shmbus-sqlite PROPERTY BUILD_WITH_INSTALL_RPATH ON)
else()
  list(FILTER headers EXCLUDE REGEX "/sqlite\\.h$")
endif()
install(FILES ${PROJECT_SOURCE_DIR}/include/shmbus.h TYPE INCLUDE)
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shmbus)

file(RELATIVE_PATH pkgconfig_to_headers
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library IN LISTS libraries)
  install(TARGETS ${library} ${library}_static EXPORT shmbus-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  configure_file(${library}.pc.in ${library}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shmbus)
install(EXPORT shmbus-targets NAMESPACE shmbus:: DESTINATION ${package_folder})
# As with the soname, a later release serves programs that were written for an earlier one.
write_basic_package_version_file(shmbus-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES shmbus-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/shmbus-config-version.cmake
  DESTINATION ${package_folder})
