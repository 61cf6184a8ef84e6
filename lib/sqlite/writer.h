/* The thread that makes a leader's writes, as many as it can to each commit. */
#ifndef SQLITE_WRITER_H
#define SQLITE_WRITER_H

#include "sqlite/leader.h"

int writer_start(struct leader *leader);

/* Returns once every write that it has taken is answered. */
void writer_stop(struct leader *leader);

/* After 0, what the task has is the writer's. */
int writer_submit(struct leader *leader, const struct task *task);

#endif
