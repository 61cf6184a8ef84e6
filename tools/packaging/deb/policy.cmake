# Run by CPack on the staged files, for where Debian differs from a plain install.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)

execute_process(COMMAND gzip --best --no-name --recursive ${share}/man COMMAND_ERROR_IS_FATAL ANY)
# Debian's zsh searches site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
