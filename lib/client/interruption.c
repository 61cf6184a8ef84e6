#include "client/interruption.h"

#include "client/handle.h"

/* For a signal that came just before the sleep, or went to another thread. */
#define CHECK_INTERVAL (100 * MILLISECOND)

static thread_local int (*thread_check)(void);

void shmbus_check_while_waiting(int (*check)(void))
{
	thread_check = check;
}

int interruption_check(void)
{
	return thread_check && thread_check() ? fail_cancelled() : 0;
}

int64_t interruption_span(void)
{
	return thread_check ? CHECK_INTERVAL : BACKSTOP;
}
