/* busctl, on a crowded bus. Each row includes making the crowd and starting the commands. */
#include "growth.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void run_script(void *script, unsigned)
{
	unpin();
	require(chdir(scratch_path(".")) == 0 && freopen("/dev/null", "w", stdout) &&
			setenv("SHMBUS", "./bus", 1) == 0 &&
			setenv("busctl", BUILD_DIR "/busctl", 1) == 0,
		"cannot set a command up");
	execl("/bin/sh", "sh", "-ec", script, NULL);
	give_up("cannot run the shell");
}

#define VIEWS "\"$busctl\" metrics; \"$busctl\" top --once -d 0; \"$busctl\" check 2>&1; "

static void show_locks(struct job *job, unsigned names)
{
	struct shmbus_lock *lock;

	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_lock_open(job->bus, name_of(i % names), &lock));
		must(shmbus_lock_request(lock, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
		job->handles[i] = lock;
	}
	await_success(spawn(0, run_script, VIEWS "\"$busctl\" locks; \"$busctl\" locks --json"));
	for (unsigned i = 0; i < job->count; i++)
		shmbus_lock_close(job->handles[i]);
}

static void lock_names(struct job *job)
{
	show_locks(job, job->count);
}

static void waiters(struct job *job)
{
	show_locks(job, 1);
}

static void channels(struct job *job)
{
	struct shmbus_channel *channel;

	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_channel_open(job->bus, name_of(i), NULL, &channel));
		job->handles[i] = channel;
	}
	await_success(spawn(0, run_script, VIEWS "\"$busctl\" channels"));
	for (unsigned i = 0; i < job->count; i++)
		shmbus_channel_close(job->handles[i]);
}

static void keys(struct job *job)
{
	struct shmbus_store *store;

	must(shmbus_store_open(job->bus, NULL, &store));
	for (unsigned i = 0; i < job->count; i++)
		must(shmbus_store_set(store, name_of(i), "value", 5, NULL, 0, NULL));
	await_success(spawn(0, run_script,
			    VIEWS
			    "\"$busctl\" store list; \"$busctl\" store export >keys; "
			    "\"$busctl\" store clear; \"$busctl\" store import <keys; rm keys"));
	must(shmbus_store_clear(store, 0));
	shmbus_store_close(store);
}

const struct benchmark command_growth_benchmarks[] = {
	{ "growth, busctl, 50,000 locks", GROWTH(lock_names, 50000) },
	{ "growth, busctl, 10,000 waiters", GROWTH(waiters, 10000) },
	{ "growth, busctl, 10,000 channels", GROWTH(channels, 10000) },
	{ "growth, busctl, 100,000 keys", GROWTH(keys, 100000) },
	{},
};
