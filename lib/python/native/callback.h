/* Running Python on the library's threads. */
#ifndef NATIVE_CALLBACK_H
#define NATIVE_CALLBACK_H

#include "convert.h"

#include <signal.h>

/*
 * Take the GIL; false once the interpreter is ending. A thread's first call gives it `signals` as
 * its mask, since programs that it starts would otherwise have every signal blocked.
 */
bool callback_enter(const sigset_t *signals);
void callback_leave(void);

/* For atexit: no callback begins after this. */
PyObject *callback_end_all(PyObject *module, PyObject *unused);
bool callbacks_have_ended(void);

#endif
