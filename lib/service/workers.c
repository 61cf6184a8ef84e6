#include "os/thread.h"
#include "service/intake.h"

#include <sys/prctl.h>

#define SLOW_HANDLER (50 * MICROSECOND)
/* Each look takes a core from a worker or a caller, so they grow rarer while none is of use. */
#define LOOK_INTERVAL_MIN (250 * MICROSECOND)
#define LOOK_INTERVAL_MAX (8 * MILLISECOND)

static void *work(void *argument);

static int add_thread(struct term *term)
{
	int error = thread_start(&term->workers.threads[term->workers.count], work, term);

	term->workers.count += !error;
	return error;
}

void workers_attend(struct term *term)
{
	struct workers *workers = &term->workers;
	bool has_jobs = !cds_list_empty(&workers->ready);

	if (workers->summoned || workers->stopping || (workers->reading && !has_jobs) ||
	    (workers->in_handlers && workers->looking && !workers->handlers_are_slow))
		return;
	if (workers->idle) {
		workers->summoned = true;
		pthread_cond_signal(&workers->wanted);
	} else if (workers->count < term->service.workers && add_thread(term) == 0) {
		workers->summoned = true;
	} else if (workers->reading) {
		shmbus_channel_cancel(term->mailbox);
	}
}

void workers_queue(struct term *term, struct job *job)
{
	cds_list_add_tail(&job->link, &term->workers.ready);
}

static struct job *next_ready(struct workers *workers)
{
	struct job *job;

	if (cds_list_empty(&workers->ready))
		return NULL;
	job = cds_list_first_entry(&workers->ready, struct job, link);
	cds_list_del(&job->link);
	return job;
}

static void run(struct term *term, struct job *job)
{
	struct workers *workers = &term->workers;
	struct route *route = job->route;
	int64_t began = clock_now();
	bool was_slow;

	if (!job_claim(job, began)) {
		job_free(job);
		return;
	}
	workers->last_began = began;
	workers->in_handlers++;
	route->users++;
	route->handlers++;
	workers_attend(term);
	term_unlock(term);
	term->service.handle(term->service.context, &job->request);
	was_slow = clock_now() - began > SLOW_HANDLER;
	term_lock(term);
	workers->handlers_are_slow = was_slow;
	workers->in_handlers--;
	if (!--route->handlers && route->has_ended)
		term_wake_steward(term);
	route_put(route);
}

static bool jobs_keep_beginning(const struct workers *workers)
{
	return clock_now() - workers->last_began < LOOK_INTERVAL_MIN;
}

/* Until it is summoned, or jobs have stopped beginning. */
static void look_in(struct term *term)
{
	struct workers *workers = &term->workers;

	workers->looking = true;
	do {
		struct timespec until = to_timespec(clock_now() + workers->look_interval);

		pthread_cond_clockwait(&workers->wanted, &term->mutex, CLOCK_MONOTONIC, &until);
		workers->look_interval = MIN(2 * workers->look_interval, LOOK_INTERVAL_MAX);
	} while (jobs_keep_beginning(workers) && !workers->summoned && !workers->stopping);
	workers->looking = false;
	if (!workers->reading)
		workers->look_interval = LOOK_INTERVAL_MIN;
}

static void rest(struct term *term)
{
	struct workers *workers = &term->workers;

	workers->idle++;
	if (!workers->looking && !workers->handlers_are_slow && jobs_keep_beginning(workers))
		look_in(term);
	else
		pthread_cond_wait(&workers->wanted, &term->mutex);
	workers->idle--;
}

static void *work(void *argument)
{
	struct term *term = argument;
	struct workers *workers = &term->workers;
	bool has_rested = true;

	prctl(PR_SET_NAME, "shmbus-worker");
	term_lock(term);
	for (workers->summoned = false; !workers->stopping;) {
		struct job *job = next_ready(workers);

		if (job) {
			run(term, job);
			has_rested = false;
		} else if (!workers->reading) {
			/* One just woken may have the core of the handler that woke it. */
			intake_read(term, !has_rested || !workers->in_handlers);
		} else {
			/* Whatever one was summoned for has been seen to. */
			workers->summoned = false;
			rest(term);
			has_rested = true;
			workers->summoned = false;
		}
	}
	term_unlock(term);
	return NULL;
}

void workers_init(struct workers *workers)
{
	pthread_cond_init(&workers->wanted, NULL);
	CDS_INIT_LIST_HEAD(&workers->ready);
	workers->look_interval = LOOK_INTERVAL_MIN;
}

int workers_start(struct term *term)
{
	int error;

	term_lock(term);
	error = add_thread(term);
	term_unlock(term);
	errno = error;
	return error ? fail_errno("cannot start a thread to serve calls") : 0;
}

int workers_failure(struct term *term)
{
	bool is_damaged;

	term_lock(term);
	is_damaged = term->workers.mailbox_is_damaged;
	term_unlock(term);
	return is_damaged ? fail_damaged("the leader's mailbox cannot be read") : 0;
}

void workers_stop(struct term *term)
{
	term_lock(term);
	term->workers.stopping = true;
	pthread_cond_broadcast(&term->workers.wanted);
	term_unlock(term);
	shmbus_channel_cancel(term->mailbox);
	for (unsigned i = 0; i < term->workers.count; i++)
		pthread_join(term->workers.threads[i], NULL);
}

void workers_drop_jobs(struct term *term)
{
	for (struct job *job; (job = next_ready(&term->workers));)
		job_free(job);
}
