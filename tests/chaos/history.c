#include "history.h"

#include <err.h>
#include <fcntl.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_SIZE (HISTORY_RECORDS_MAX * sizeof(struct record))

static _Atomic uint64_t *clock_word;
static struct record *records;
/* Handlers add records too. */
static _Atomic size_t count;
G_LOCK_DEFINE_STATIC(count);

static void *map(size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map a history");
	return memory;
}

void history_start_clock(void)
{
	clock_word = map(sizeof(*clock_word), MAP_ANONYMOUS, -1);
}

uint64_t history_now(void)
{
	return atomic_fetch_add(clock_word, 1) + 1;
}

void history_begin(unsigned number)
{
	char name[16];
	int fd;

	if (records)
		munmap(records, FILE_SIZE);
	snprintf(name, sizeof(name), "%u", number);
	fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
	if (fd < 0 || ftruncate(fd, FILE_SIZE) < 0)
		err(1, "cannot make a history");
	records = map(FILE_SIZE, 0, fd);
	madvise(records, FILE_SIZE, MADV_RANDOM);
	count = 0;
	close(fd);
}

bool history_is_nearly_full(void)
{
	return count > HISTORY_RECORDS_MAX / 2;
}

void history_add(enum record_kind kind, uint64_t object, uint64_t a, uint64_t b, uint64_t c)
{
	G_LOCK(count);
	if (count == HISTORY_RECORDS_MAX)
		errx(1, "a history is full");
	records[count] = (struct record){ 0, kind, object, a, b, c };
	/* Last, since the first record with no time ends the history. */
	atomic_store_explicit((_Atomic uint64_t *)&records[count++].time, history_now(),
			      memory_order_release);
	G_UNLOCK(count);
}
