/* `monitor`: messages and peers as they come, locks and leaders as the difference between looks. */
#include "cli.h"
#include "listing.h"
#include "output.h"
#include "recording.h"
#include "store.h"
#include "stream.h"
#include "survey.h"
#include "taps.h"

#include <errno.h>

#define LOOK_INTERVAL_US 50000
/* On a large table, looks are spaced out so that they take no more than this share of the time. */
#define LOOK_SHARE 10

struct monitor {
	bool json;
	struct taps taps;
	/* What the last look found: from the text that identifies a row, to the row. */
	json_t *requests;
	json_t *leaders;
	gint64 next_look;
};

static void print_field(const json_t *event, const char *key)
{
	g_autofree char *text = text_shown(event, key);
	const json_t *value = json_object_get(event, key);

	if (text && (!*text || strpbrk(text, " \"="))) {
		g_auto(GStrv) parts = g_strsplit(text, "\"", -1);
		g_autofree char *quoted = g_strjoinv("\\\"", parts);

		printf(" %s=\"%s\"", key, quoted);
	} else if (text) {
		printf(" %s=%s", key, text);
	} else if (json_is_integer(value)) {
		printf(" %s=%" JSON_INTEGER_FORMAT, key, json_integer_value(value));
	}
}

/* It takes the reference. */
static void print(const struct monitor *monitor, const char *type, json_t *event)
{
	static const char *const fields[] = { "channel", "name",  "mode",  "client", "pid",
					      "label",   "token", "value", "sender", "lost",
					      "data",    "key",   "new" };
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time =
		monitor->json ? g_date_time_format_iso8601(now) : g_date_time_format(now, "%T.%f");

	json_object_update_new(event, json_pack("{ss ss}", "type", type, "time", time));
	if (monitor->json) {
		output_json(event);
		return;
	}
	printf("%s %s", time, type);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		print_field(event, fields[i]);
	putchar('\n');
	json_decref(event);
}

static json_t *index_rows(const json_t *rows)
{
	static const char *const identity[] = { "name",  "name_base64", "client",      "state",
						"token", "value",       "value_base64" };
	json_t *index = json_object(), *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		json_t *key = json_array();
		g_autofree char *text = NULL;

		for (size_t j = 0; j < G_N_ELEMENTS(identity); j++)
			json_array_append(key, json_object_get(row, identity[j]));
		text = json_dumps(key, JSON_COMPACT);
		json_object_set(index, text, row);
		json_decref(key);
	}
	return index;
}

/* Print the rows that `others` lacks. `type_of` may give NULL for one that is no news. */
static void print_difference(const struct monitor *monitor, json_t *rows, const json_t *others,
			     const char *(*type_of)(const json_t *row))
{
	const char *key;
	json_t *row;

	json_object_foreach(rows, key, row)
		if (!json_object_get(others, key) && type_of(row))
			print(monitor, type_of(row), json_copy(row));
}

static const char *new_request(const json_t *row)
{
	return text_string(row, "state");
}

static const char *old_request(const json_t *row)
{
	return text_string(row, "token") ? "ended" : NULL;
}

static const char *new_leader(const json_t *)
{
	return "announced";
}

static const char *old_leader(const json_t *)
{
	return "retracted";
}

static int look(struct monitor *monitor)
{
	gint64 began = g_get_monotonic_time(), ended;
	struct survey survey = {};
	int rc = taps_refresh(&monitor->taps);

	if (rc == 0)
		rc = survey_take(monitor->taps.bus, SURVEY_LOCKS, &survey);
	if (rc == 0) {
		json_t *requests = index_rows(survey.locks), *leaders = index_rows(survey.leaders);

		print_difference(monitor, monitor->leaders, leaders, old_leader);
		print_difference(monitor, monitor->requests, requests, old_request);
		print_difference(monitor, requests, monitor->requests, new_request);
		print_difference(monitor, leaders, monitor->leaders, new_leader);
		json_decref(monitor->requests);
		json_decref(monitor->leaders);
		monitor->requests = requests;
		monitor->leaders = leaders;
	}
	survey_free(&survey);
	ended = g_get_monotonic_time();
	monitor->next_look = ended + MAX(LOOK_INTERVAL_US, (ended - began) * LOOK_SHARE);
	return rc == -EAGAIN ? 0 : rc;
}

static int print_event(struct monitor *monitor, const struct shmbus_event *event)
{
	struct tap *tap = event->context;
	json_t *record;

	if (event->change) {
		print(monitor, store_change_type(event->change), store_change_row(event->change));
		return 0;
	}
	if (event->peer) {
		print(monitor,
		      event->type == SHMBUS_EVENT_PEER_JOINED ? "joined"
		      : event->type == SHMBUS_EVENT_PEER_LEFT ? "left"
							      : "died",
		      survey_peer(event->peer));
		/* At once, since what a short-lived client posted may soon be gone. */
		return taps_refresh(&monitor->taps);
	}
	if (tap)
		tap->next_sequence = event->message.sequence + MAX(event->message.lost, 1);
	record = recording_encode(tap ? tap->name : NULL, &event->message);
	print(monitor, event->message.lost ? "gap" : "message", record);
	return 0;
}

static int follow(struct monitor *monitor)
{
	struct shmbus_event event;
	int rc = 0;

	stream_begin(monitor->taps.bus);
	while (rc == 0 || rc == -ETIMEDOUT) {
		gint64 left = monitor->next_look - g_get_monotonic_time();

		rc = left > 0 ? stream_next(&event, left * NS_PER_MICROSECOND) : look(monitor);
		if (rc == 0 && left > 0)
			rc = print_event(monitor, &event);
	}
	return stream_end(rc);
}

int command_monitor(int argc, char **argv)
{
	struct monitor monitor = {
		.json = parse_listing(
			argc, argv,
			"Print what happens on the bus: posts on every channel, store changes, "
			"clients, "
			"locks and leaders. It slows nobody, so it can miss things: posts "
			"show as gaps then, and a hold of under 50 ms may not show at all."),
	};
	struct shmbus_store_options lossy = { .size = sizeof(lossy),
					      .flags = SHMBUS_CHANGES | SHMBUS_LOSSY };
	struct shmbus_store *store = NULL;
	int rc = open_bus(0, &monitor.taps.bus), status;

	if (rc == 0)
		rc = shmbus_store_open(monitor.taps.bus, &lossy, &store);
	if (rc == 0)
		rc = shmbus_store_watch(store, NULL);
	if (rc == 0)
		rc = shmbus_peer_watch(monitor.taps.bus, NULL);
	if (rc == 0)
		rc = taps_refresh(&monitor.taps);
	status = rc < 0 ? conclude(rc) : follow(&monitor);
	json_decref(monitor.requests);
	json_decref(monitor.leaders);
	shmbus_store_close(store);
	taps_free(&monitor.taps);
	shmbus_close(monitor.taps.bus);
	return status;
}
