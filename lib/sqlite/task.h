/* Running the statements of one request, inside a transaction that has begun. */
#ifndef SQLITE_TASK_H
#define SQLITE_TASK_H

#include "sqlite/connection.h"

/* Zeroed, apart from the request. */
struct task {
	struct shmbus_request *request;
	struct values values;
	enum request_kind kind;
	struct encoder reply;
	struct tables changed;
	/* Whether any statement could write. */
	bool writes;
};

/* Decode the request. */
int task_read(struct task *task);

/* Fill in the reply and the changed tables. */
int task_run(struct task *task, struct connection *connection);

/* Answer with the reply or, unless `status` is 0, with `text`. That frees what the task has. */
void task_answer(struct task *task, int status, const char *text);

#endif
