/*
 * What a bus and all its handles share. A close waits for nobody, but takes effect when the last
 * use has ended. After fork(), the first use opens it anew. The GIL guards every field.
 */
#ifndef NATIVE_HANDLE_H
#define NATIVE_HANDLE_H

#include "convert.h"

#include <sys/queue.h>

struct handle;

struct handle_kind {
	/* Set handle->opened. `bus` is NULL for a bus itself. */
	int (*open)(struct handle *handle, struct shmbus *bus);
	void (*close)(struct handle *handle, void *opened);
	/* End its wait, if it can be ended. */
	void (*cancel)(struct handle *handle);
	/* Closing the bus leaves it to be closed by its owner. */
	bool closes_apart;
};

struct handle {
	PyObject ob_base;
	const struct handle_kind *kind;
	void *opened;
	struct handle *bus;
	/* The constructor's, which keep `name` and the like alive for opening it again. */
	PyObject *arguments;
	const char *name;
	unsigned flags;
	/* The value of `forks` in the process that opened it. */
	unsigned generation;
	/* Uses that outlast a turn. */
	unsigned pins;
	bool is_closed;
	/* The thread whose turn it is, or 0, and whether it gives way to others. */
	unsigned long user;
	bool gives_way;
	TAILQ_HEAD(, turn) turns;
	LIST_HEAD(, handle) children;
	LIST_ENTRY(handle) sibling;
};

/* How many times this process and its ancestors have come out of fork() as the child. */
extern unsigned forks;

int handle_set_up(void);

/* Zeroed, and not yet open. `bus` is NULL for a bus. */
void *handle_new(PyTypeObject *type, const struct handle_kind *kind, PyObject *bus,
		 PyObject *arguments);
/* The end of a constructor: the open handle, or else NULL with the handle freed. */
PyObject *handle_start(struct handle *handle);
/* A whole constructor, for the arguments (bus, name, flags = 0). */
PyObject *handle_new_named(PyTypeObject *type, const struct handle_kind *kind, PyObject *arguments);
void handle_dealloc(PyObject *self);

/* Make sure that it is open in this process. False, with an exception, if not. */
bool handle_prepare(struct handle *handle);
PyObject *handle_close(PyObject *self, PyObject *unused);
/* Carry out its close, if it has had one and nothing uses it any more. */
void handle_finish_closing(struct handle *handle);
void handle_unpin(struct handle *handle);

#endif
