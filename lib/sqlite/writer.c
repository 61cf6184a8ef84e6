#include "sqlite/writer.h"

#include "os/clock.h"
#include "sqlite/batch.h"

#include <stdlib.h>
#include <sys/prctl.h>

/* A batch takes no more writes after this long, so that its first is not kept waiting. */
#define BATCH_SPAN_MAX (10 * MILLISECOND)

/*
 * Callers that were answered together come back together. So a batch waits for as many writes as
 * were around at the end of the last one, though never for longer than its commit took.
 */
struct pace {
	size_t expected;
	int64_t commit_span;
};

/* NULL if none has come by the monotonic time `until`, or it is stopping. */
static struct write *next_write(struct leader *leader, int64_t until)
{
	struct timespec end = to_timespec(until);
	struct write *write = NULL;

	pthread_mutex_lock(&leader->mutex);
	while (!leader->write_count && !leader->stopping && until &&
	       pthread_cond_clockwait(&leader->has_writes, &leader->mutex, CLOCK_MONOTONIC, &end) ==
		       0)
		;
	if (leader->write_count) {
		write = cds_list_first_entry(&leader->writes, struct write, link);
		cds_list_del(&write->link);
		leader->write_count--;
	}
	pthread_mutex_unlock(&leader->mutex);
	return write;
}

static void put_back(struct leader *leader, struct cds_list_head *writes, size_t count)
{
	pthread_mutex_lock(&leader->mutex);
	cds_list_splice(writes, &leader->writes);
	leader->write_count += count;
	pthread_mutex_unlock(&leader->mutex);
}

static void run_batch(struct leader *leader, struct write *write, struct pace *pace)
{
	struct batch batch = { .leader = leader, .writes = CDS_LIST_HEAD_INIT(batch.writes) };
	int64_t began = clock_now(), gathered = began + MIN(pace->commit_span, BATCH_SPAN_MAX);
	CDS_LIST_HEAD(again);

	do {
		if (!batch_add(&batch, write, &again)) {
			put_back(leader, &again, batch.count);
			return;
		}
	} while (clock_now() < began + BATCH_SPAN_MAX &&
		 (write = next_write(leader, batch.count < pace->expected ? gathered : 0)));
	began = clock_now();
	batch_commit(&batch);
	pace->commit_span = clock_now() - began;
	pthread_mutex_lock(&leader->mutex);
	pace->expected = batch.count + leader->write_count;
	pthread_mutex_unlock(&leader->mutex);
	batch_answer(&batch);
}

static void *write_until_stopped(void *leader)
{
	struct pace pace = {};

	prctl(PR_SET_NAME, "shmbus-writer");
	for (struct write *write; (write = next_write(leader, SHMBUS_FOREVER));)
		run_batch(leader, write, &pace);
	return NULL;
}

int writer_start(struct leader *leader)
{
	leader->stopping = false;
	/* It inherits the server thread's mask, which blocks every signal. */
	errno = pthread_create(&leader->writer, NULL, write_until_stopped, leader);
	return errno ? fail(-ENOMEM, "cannot start the thread that writes: %m") : 0;
}

void writer_stop(struct leader *leader)
{
	pthread_mutex_lock(&leader->mutex);
	leader->stopping = true;
	pthread_mutex_unlock(&leader->mutex);
	pthread_cond_signal(&leader->has_writes);
	pthread_join(leader->writer, NULL);
}

int writer_submit(struct leader *leader, const struct task *task)
{
	struct write *write = malloc(sizeof(*write));

	if (!write)
		return fail_no_memory();
	*write = (struct write){ .task = *task };
	pthread_mutex_lock(&leader->mutex);
	cds_list_add_tail(&write->link, &leader->writes);
	leader->write_count++;
	pthread_mutex_unlock(&leader->mutex);
	pthread_cond_signal(&leader->has_writes);
	return 0;
}
