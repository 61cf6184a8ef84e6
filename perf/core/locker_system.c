/* The locks that the system has. */
#include "harness.h"
#include "locks.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static void *open_file(void)
{
	int fd = open(scratch_path("flock"), O_CREAT | O_RDWR, 0600);

	require(fd >= 0, "cannot open the lock file");
	return (void *)(intptr_t)fd;
}

static void lock_file(void *fd)
{
	require(flock((int)(intptr_t)fd, LOCK_EX) == 0, "flock failed");
}

static void unlock_file(void *fd)
{
	require(flock((int)(intptr_t)fd, LOCK_UN) == 0, "flock failed");
}

static void close_file(void *fd)
{
	close((int)(intptr_t)fd);
}

const struct locker flock_locker = { "flock", open_file, lock_file, unlock_file, close_file, NULL };

struct pthread_locks {
	pthread_mutex_t mutex;
	pthread_rwlock_t rwlock;
	bool are_made;
};

static void make_locks(struct pthread_locks *locks)
{
	pthread_mutexattr_t robust;
	pthread_rwlockattr_t shared;

	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	pthread_rwlockattr_init(&shared);
	pthread_rwlockattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	locks->are_made = pthread_mutex_init(&locks->mutex, &robust) == 0 &&
			  pthread_rwlock_init(&locks->rwlock, &shared) == 0;
	require(locks->are_made, "cannot make the pthread locks");
}

static void *open_locks(void)
{
	struct pthread_locks *locks = shared_file("pthread", sizeof(*locks));
	void *guard = open_file();

	lock_file(guard);
	if (!locks->are_made)
		make_locks(locks);
	close_file(guard);
	return locks;
}

static void close_locks(void *locks)
{
	shared_free(locks, sizeof(struct pthread_locks));
}

static void lock_mutex(void *locks)
{
	require(pthread_mutex_lock(&((struct pthread_locks *)locks)->mutex) == 0, "a mutex failed");
}

static void unlock_mutex(void *locks)
{
	pthread_mutex_unlock(&((struct pthread_locks *)locks)->mutex);
}

static void lock_for_reading(void *locks)
{
	require(pthread_rwlock_rdlock(&((struct pthread_locks *)locks)->rwlock) == 0,
		"a rwlock failed");
}

static void unlock_rwlock(void *locks)
{
	pthread_rwlock_unlock(&((struct pthread_locks *)locks)->rwlock);
}

const struct locker mutex_locker = { "robust mutex", open_locks,  lock_mutex,
				     unlock_mutex,   close_locks, NULL };
const struct locker rwlock_locker = { "rwlock",      open_locks,  lock_for_reading,
				      unlock_rwlock, close_locks, NULL };
