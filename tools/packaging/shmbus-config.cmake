# Read by find_package(shmbus).
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/shmbus-targets.cmake")
