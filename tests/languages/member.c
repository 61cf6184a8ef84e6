/* Listens on "news" and campaigns for "jobs". The members in other languages do the same. */
#include <shmbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(int rc)
{
	if (rc < 0) {
		fprintf(stderr, "%s\n", shmbus_last_error());
		exit(EXIT_FAILURE);
	}
}

static void print_message(const struct shmbus_message *message)
{
	printf("%s %.*s\n", message->format == SHMBUS_BINARY ? "bytes" : "text", (int)message->size,
	       (const char *)message->data);
}

static void lead(struct shmbus_channel *news, const struct shmbus_event *event)
{
	char text[64];

	must(shmbus_announce(event->election, "c", 1));
	snprintf(text, sizeof(text), "c é %s", shmbus_previous_name(event->grant.previous));
	must(shmbus_post(news, text, strlen(text), SHMBUS_FOREVER));
	must(shmbus_post_as(news, SHMBUS_BINARY, "c", 1, SHMBUS_FOREVER));
}

int main(void)
{
	struct shmbus_election *jobs;
	struct shmbus_channel *news;
	struct shmbus_event event;
	struct shmbus *bus;

	setlinebuf(stdout);
	must(shmbus_open(NULL, NULL, &bus));
	must(shmbus_channel_open(bus, "news", NULL, &news));
	must(shmbus_channel_watch(news, NULL));
	must(shmbus_election_open(bus, "jobs", &jobs));
	must(shmbus_election_request(jobs, SHMBUS_FOREVER, NULL));
	puts("ready");
	for (;;) {
		must(shmbus_next_event(bus, &event, SHMBUS_FOREVER));
		if (event.type == SHMBUS_EVENT_GRANTED)
			lead(news, &event);
		else
			print_message(&event.message);
	}
}
