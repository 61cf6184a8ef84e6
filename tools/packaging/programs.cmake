# busctl, what it runs, and its completions. systemd owns bin/busctl, so ours is bin/shmbusctl.
set(program_folder ${CMAKE_INSTALL_LIBEXECDIR}/shmbus)
set(full_program_folder ${CMAKE_INSTALL_FULL_LIBEXECDIR}/shmbus)

set(programs busctl)
if(TARGET shmbus-bridge)
  list(APPEND programs shmbus-bridge)
endif()
file(RELATIVE_PATH programs_to_libraries ${full_program_folder} ${CMAKE_INSTALL_FULL_LIBDIR})
# One path for both places. To make room for another, CMake would pad the build's with empty
# entries, which mean the working folder.
set_property(TARGET ${programs} APPEND PROPERTY
  INSTALL_RPATH $ORIGIN $ORIGIN/${programs_to_libraries})
set_property(TARGET ${programs} PROPERTY BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${programs} DESTINATION ${program_folder})

file(RELATIVE_PATH link_to_busctl ${CMAKE_INSTALL_FULL_BINDIR} ${full_program_folder}/busctl)
file(CREATE_LINK ${link_to_busctl} ${CMAKE_CURRENT_BINARY_DIR}/shmbusctl SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shmbusctl TYPE BIN)

install(PROGRAMS completion/candidates DESTINATION ${program_folder})
install(FILES completion/shmbusctl.bash RENAME shmbusctl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion/shmbusctl.zsh RENAME _shmbusctl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
