/* Each test has a folder of its own, where $SHMBUS_DIR puts its buses. */
#ifndef TESTS_SANDBOX_H
#define TESTS_SANDBOX_H

/* Also makes it the working folder. */
void sandbox_enter(void);

/* Kills the children that are left, and removes the folder. */
void sandbox_leave(void);

/* The file of the default bus. */
const char *bus_file(void);

/* The memory that it occupies. */
long long bus_bytes(void);

/* Move the default bus to an empty tmpfs, of a size such as "1m", or else skip the test. */
void sandbox_use_tmpfs(const char *size);

#endif
