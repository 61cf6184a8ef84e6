#include "stop.h"

#include "cli.h"

#include <glib.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#define GRACE_SECONDS 5

static atomic_bool is_requested;
static atomic_int first_status;
static sem_t requests;
static GMutex bus_mutex;
static struct shmbus *waiting_bus;

void stop_request(int status)
{
	atomic_compare_exchange_strong(&first_status, &(int){ EX_OK }, status);
	is_requested = true;
	sem_post(&requests);
}

static void on_signal(int, siginfo_t *, void *)
{
	stop_request(EX_OK);
}

static void *enforce(void *usual_mask)
{
	pthread_sigmask(SIG_SETMASK, usual_mask, NULL);
	while (sem_wait(&requests) < 0)
		;
	g_mutex_lock(&bus_mutex);
	shmbus_event_cancel(waiting_bus);
	g_mutex_unlock(&bus_mutex);
	/* A standby is waiting, so a broker that hangs must not keep this process. */
	g_usleep(GRACE_SECONDS * G_USEC_PER_SEC);
	stop_request(complain(EX_TEMPFAIL, "the broker has not taken the last messages in %d s",
			      GRACE_SECONDS));
	_exit(first_status);
}

void stop_begin(void)
{
	static sigset_t usual_mask;
	sigset_t all;

	sem_init(&requests, false, 0);
	signal(SIGPIPE, SIG_IGN);
	catch_stop_signals(on_signal);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &usual_mask);
	g_thread_unref(g_thread_new("bridge-stop", enforce, &usual_mask));
}

void stop_cancels_events_of(struct shmbus *bus)
{
	g_mutex_lock(&bus_mutex);
	waiting_bus = bus;
	g_mutex_unlock(&bus_mutex);
}

bool stop_is_requested(void)
{
	return is_requested;
}

int stop_status(void)
{
	return first_status;
}
