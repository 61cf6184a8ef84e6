#include "os/life.h"

#include "os/error.h"
#include "os/thread.h"

#include <shmbus/bus.h>
#include <sys/prctl.h>

enum { STARTING, HOLDING, ENDING };

static void enter_phase(struct life *life, uint32_t phase)
{
	store32(&life->phase, phase);
	futex_wake_all(&life->phase);
}

static void outwait_phase(struct life *life, uint32_t phase)
{
	while (load32(&life->phase) == phase)
		futex_sleep((struct watch){ &life->phase, phase }, SHMBUS_FOREVER);
}

static int create_and_lock(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;
	int error;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	error = pthread_mutex_init(mutex, &attributes);
	pthread_mutexattr_destroy(&attributes);
	return error ? error : pthread_mutex_trylock(mutex);
}

static void *hold(void *argument)
{
	struct life *life = argument;

	life->error = create_and_lock(&life->mutex->mutex);
	/* The kernel wakes nobody without this bit. Setting it here lets watchers be read-only. */
	set_bits32((word32 *)life_watch(life->mutex).address, FUTEX_WAITERS);
	enter_phase(life, HOLDING);
	prctl(PR_SET_NAME, "shmbus-life");
	outwait_phase(life, HOLDING);
	return NULL;
}

int life_begin(struct life *life, union life_mutex *mutex)
{
	int error;

	*life = (struct life){ .mutex = mutex };
	error = thread_start(&life->thread, hold, life);
	if (!error) {
		outwait_phase(life, STARTING);
		error = life->error;
		if (!error)
			return 0;
		life_end(life);
	}
	errno = error;
	return fail_errno("cannot start the thread that holds this client's robust mutex");
}

void life_end(struct life *life)
{
	enter_phase(life, ENDING);
	/* The kernel walks a thread's robust list before it lets the join return. */
	pthread_join(life->thread, NULL);
}
