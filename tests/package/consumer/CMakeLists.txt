# Somebody else's project. With -DREPOSITORY=URL it fetches shmbus, and otherwise finds it installed.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(shmbus GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(shmbus)
else()
  find_package(shmbus 0.1 REQUIRED)
endif()

function(add_program name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

add_program(channel-shared channel.c shmbus::shmbus)
add_program(channel-static channel.c shmbus::static)
if(TARGET shmbus::sqlite)
  add_program(database-shared database.c shmbus::sqlite)
  add_program(database-static database.c shmbus::sqlite_static)
endif()
install(TARGETS channel-static)
