/* shmbus-chaos-checker WORKERS: judge the histories in the working folder, and remove them. */
#include "checker.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void broken(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	verrx(1, format, arguments);
}

/* A worker that was killed at once may have no file, or an empty one. */
static struct history load(unsigned number)
{
	struct history history = { .leaving_at = NEVER, .killed_at = NEVER };
	g_autofree char *name = g_strdup_printf("%u", number);
	int fd = open(name, O_RDONLY);
	struct stat file;

	if (fd >= 0 && fstat(fd, &file) == 0 && file.st_size) {
		void *records = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);

		if (records == MAP_FAILED)
			err(1, "cannot map history %u", number);
		madvise(records, (size_t)file.st_size, MADV_RANDOM);
		history.records = records;
		while (history.count < HISTORY_RECORDS_MAX && history.records[history.count].time)
			history.count++;
	}
	if (fd >= 0)
		close(fd);
	unlink(name);
	FOR_EACH_RECORD(record, &history) {
		if (record->kind == JOINED)
			history.client = record->object;
		if (record->kind == LEAVING)
			history.leaving_at = record->time;
	}
	return history;
}

static void check_peers(const struct round *round)
{
	g_autoptr(GHashTable) by_client = g_hash_table_new(NULL, NULL);

	for (struct history *history = round->histories; history < round->histories + round->count;
	     history++)
		PROMISE(!history->client ||
				g_hash_table_insert(by_client, (void *)history->client, history),
			"client id %" PRIu64 " was given out twice", history->client);
	for (unsigned number = 1; number < round->count; number++) {
		FOR_EACH_RECORD(record, &round->histories[number]) {
			const struct history *ended =
				record->kind == SAW_END
					? g_hash_table_lookup(by_client, (void *)record->object)
					: NULL;

			PROMISE(!ended || (record->a ? ended->leaving_at
						     : MIN(ended->killed_at, ended->leaving_at)) <
						  record->time,
				"client %" PRIu64 " was wrongly said to have %s", record->object,
				record->a ? "left" : "died");
		}
	}
}

static void save(const struct totals *totals)
{
	g_autofree char *text = g_strdup_printf(
		"  %" PRIu64 " posts, %" PRIu64 " deliveries and %" PRIu64 " gaps\n"
		"  %" PRIu64 " grants, of which %" PRIu64 " followed a death and %" PRIu64
		" were thefts\n"
		"  %" PRIu64 " reads of the store, the cache and the database\n"
		"  %" PRIu64 " database writes, of which %" PRIu64 " were answered from its log\n"
		"  %" PRIu64 " calls, of which %" PRIu64 " ran again and %" PRIu64
		" had no known outcome\n",
		totals->posts, totals->deliveries, totals->gaps, totals->grants,
		totals->deaths_told, totals->thefts, totals->reads, totals->commits,
		totals->stored_replies, totals->calls, totals->repeats, totals->unknown_outcomes);

	if (!g_file_set_contents_full("totals", text, -1, 0, 0600, NULL) ||
	    !g_file_set_contents_full("totals.bin", (const char *)totals, sizeof(*totals), 0, 0600,
				      NULL))
		errx(1, "cannot save the totals");
}

int main(int argc, char **argv)
{
	static struct round round;
	struct totals totals = {};
	g_autofree char *saved = NULL;

	if (argc != 2)
		errx(2, "shmbus-chaos runs this program");
	if (g_file_get_contents("totals.bin", &saved, NULL, NULL))
		memcpy(&totals, saved, sizeof(totals));
	round.count = (unsigned)strtoul(argv[1], NULL, 10) + 1;
	round.histories = g_new(struct history, round.count);
	for (unsigned number = 0; number < round.count; number++)
		round.histories[number] = load(number);
	FOR_EACH_RECORD(record, &round.histories[0])
		round.histories[record->object].killed_at = record->time;
	check_peers(&round);
	check_messages(&round, &totals);
	check_locks(&round, &totals);
	check_values(&round, &totals);
	check_calls(&round, &totals);
	PROMISE(totals.deliveries && totals.grants, "the workers did nothing");
	save(&totals);
	return 0;
}
