# `run` builds these against an install. Here they only tell the linters how they are compiled.
add_library(package_consumers OBJECT EXCLUDE_FROM_ALL consumer/channel.c consumer/database.c)
target_link_libraries(package_consumers PRIVATE shmbus::sqlite)
