#include "stream.h"

#include "cli.h"
#include "output.h"

#include <errno.h>

/* A pause this short is no reason to flush: a write for each message would be the bottleneck. */
#define LULL (20 * NS_PER_MICROSECOND)

static struct shmbus *volatile streaming;
static volatile sig_atomic_t signalled;

static void stop(int, siginfo_t *, void *)
{
	signalled = true;
	shmbus_event_cancel(streaming);
}

void stream_begin(struct shmbus *bus)
{
	streaming = bus;
	catch_stop_signals(stop);
	fputs("listening\n", stderr);
}

int stream_next(struct shmbus_event *event, int64_t timeout)
{
	int rc;

	if (signalled || ferror(stdout))
		return -ECANCELED;
	rc = shmbus_next_event(streaming, event, MIN(timeout, LULL));
	if (rc != -ETIMEDOUT)
		return rc;
	return output_flush() == EX_OK ? shmbus_next_event(streaming, event, timeout) : -ECANCELED;
}

int stream_end(int rc)
{
	streaming = NULL;
	if (rc == -ETIMEDOUT || rc == -EAGAIN)
		return complain(EX_TEMPFAIL, "no message arrived in time");
	return rc == -ECANCELED ? EX_OK : conclude(rc);
}
