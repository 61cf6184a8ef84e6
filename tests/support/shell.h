/* Running commands as a user would: through bash, with the build on the PATH. */
#ifndef TESTS_SHELL_H
#define TESTS_SHELL_H

#include "child.h"

/* Wait for a script, and require its exit status, all of its stdout, and words on its stderr. */
#define expect_run(script, status, out, err) check_run(__FILE__, __LINE__, script, status, out, err)
#define expect_output(script, out) expect_run(script, 0, out, "")
void check_run(const char *file, int line, const char *script, int status, const char *out,
	       const char *err);

/* Start one simple command, whose pid the child's is. It writes to `job`.out and `job`.err. */
struct child *start(const char *job, const char *command);

/* The same for a `busctl listen`, once it is listening. */
struct child *start_listening(const char *job, const char *command);

/* A file's contents, valid until the next call; "" if it is missing. */
const char *contents(const char *path);
void await_contents(const char *path, const char *words);

#endif
