/*
 * Start any number of these. Whichever leads has numbered.txt open, and each appends its own stdin
 * to that file, a numbered line at a time, by calling the leader.
 */
#include <err.h>
#include <errno.h>
#include <shmbus.h>
#include <stdio.h>
#include <stdlib.h>

struct journal {
	FILE *file;
	long lines;
};

static int open_journal(void *context, const struct shmbus_grant *)
{
	struct journal *journal = context;

	*journal = (struct journal){ fopen("numbered.txt", "a+e"), 0 };
	if (!journal->file)
		return shmbus_fail(-errno, "cannot open numbered.txt: %m");
	for (int character; (character = getc(journal->file)) != EOF;)
		journal->lines += character == '\n';
	return 0;
}

static void append(void *context, struct shmbus_request *request)
{
	struct journal *journal = context;

	fprintf(journal->file, "%ld %.*s", ++journal->lines, (int)request->size,
		(const char *)request->data);
	if (fflush(journal->file) == 0)
		shmbus_respond(request, &journal->lines, sizeof(journal->lines));
	else
		shmbus_respond_error(request, -errno, "cannot write numbered.txt");
}

static void close_journal(void *context)
{
	fclose(((struct journal *)context)->file);
}

int main(void)
{
	struct journal journal;
	/* With one worker, the handler needs no lock. */
	struct shmbus_service service = { .size = sizeof(service),
					  .open = open_journal,
					  .handle = append,
					  .close = close_journal,
					  .context = &journal,
					  .workers = 1 };
	struct shmbus_server *server = NULL;
	struct shmbus_caller *caller = NULL;
	struct shmbus_reply reply;
	struct shmbus *bus;
	char *line = NULL;
	size_t capacity;

	if (shmbus_open(NULL, NULL, &bus) || shmbus_serve(bus, "journal", &service, &server) ||
	    shmbus_caller_open(bus, "journal", &caller))
		errx(EXIT_FAILURE, "%s", shmbus_last_error());
	setvbuf(stdout, NULL, _IOLBF, 0);
	/* At most once: appending twice would be wrong, so -ECONNRESET is passed on to the user. */
	for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;)
		if (shmbus_call(caller, line, (size_t)size, NULL, &reply) == 0)
			printf("%ld %s", *(const long *)reply.data, line);
		else
			warnx("%s", shmbus_last_error());
	free(line);
	shmbus_caller_close(caller);
	shmbus_server_close(server);
	shmbus_close(bus);
	return EXIT_SUCCESS;
}
