/* A survey in Prometheus's text format. */
#include "cli.h"
#include "listing.h"
#include "output.h"
#include "survey.h"

#include <errno.h>

/* The format's own three escapes. A name that is not UTF-8 goes under another label, as in JSON. */
static char *label_of(const json_t *row)
{
	const char *key = json_object_get(row, "name") ? "name" : "name_base64";
	GString *label = g_string_new("");

	g_string_printf(label, "{%s=\"", key);
	for (const char *at = text_string(row, key); *at; at++) {
		if (strchr("\\\"\n", *at))
			g_string_append_c(label, '\\');
		g_string_append_c(label, *at == '\n' ? 'n' : *at);
	}
	return g_string_free(g_string_append(label, "\"}"), FALSE);
}

static void print_heading(const char *metric, const char *help)
{
	printf("# HELP shmbus_%s %s\n# TYPE shmbus_%s %s\n", metric, help, metric,
	       g_str_has_suffix(metric, "_total") ? "counter" : "gauge");
}

static void print_single(const char *metric, const char *help, double value)
{
	print_heading(metric, help);
	printf("shmbus_%s %.15g\n", metric, value);
}

static void print_sample(const char *metric, const json_t *row, double value)
{
	g_autofree char *label = label_of(row);

	printf("shmbus_%s", metric);
	output_payload(label, strlen(label));
	printf(" %.15g\n", value);
}

static void print_field(const char *metric, const char *help, const json_t *rows, const char *key)
{
	json_t *row;
	size_t i;

	print_heading(metric, help);
	json_array_foreach(rows, i, row)
		print_sample(metric, row, (double)text_integer(row, key));
}

/* One sample for each name, whose rows are adjacent: the sum of their values, or the greatest. */
static void print_by_name(const char *metric, const char *help, const json_t *rows,
			  double (*value_of)(const json_t *row), bool sum)
{
	double value = 0;
	json_t *row;
	size_t i;

	print_heading(metric, help);
	json_array_foreach(rows, i, row) {
		value = sum ? value + value_of(row) : MAX(value, value_of(row));
		if (text_equal(row, json_array_get(rows, i + 1), "name"))
			continue;
		print_sample(metric, row, value);
		value = 0;
	}
}

static double posts(const json_t *channel)
{
	return (double)text_integer(channel, "posts");
}

static double listeners(const json_t *channel)
{
	return (double)json_array_size(json_object_get(channel, "listeners"));
}

static double lag(const json_t *channel)
{
	json_int_t worst = 0;
	json_t *listener;
	size_t i;

	json_array_foreach(json_object_get(channel, "listeners"), i, listener)
		if (!text_flag(listener, "lossy"))
			worst = MAX(worst, text_integer(listener, "lag"));
	return (double)worst;
}

static double waits(const json_t *request)
{
	return strcmp(text_string(request, "state"), "pending") == 0;
}

static double holds(const json_t *request)
{
	return 1 - waits(request);
}

static double age(const json_t *row)
{
	return json_real_value(json_object_get(row, "seconds"));
}

static double wait_age(const json_t *request)
{
	return waits(request) * age(request);
}

static double hold_age(const json_t *request)
{
	return holds(request) * age(request);
}

static void print_survey(const struct survey *survey, bool exists)
{
	double stopped = 0, unread = 0;
	json_t *peer;
	size_t i;

	json_array_foreach(survey->peers, i, peer) {
		stopped += strcmp(text_string(peer, "state"), "stopped") == 0;
		unread += (double)text_integer(peer, "unread");
	}
	print_single("up", "Whether the bus exists.", exists);
	print_single("clients", "Living clients.", (double)json_array_size(survey->peers));
	print_single("clients_stopped", "Clients that a signal or debugger has stopped.", stopped);
	print_single("direct_unread", "Direct messages that wait to be read.", unread);
	print_by_name("channel_posts_total", "Posts to the channel.", survey->channels, posts,
		      true);
	print_by_name("channel_listeners", "Handles that listen.", survey->channels, listeners,
		      true);
	print_by_name("channel_lag_posts", "Unread posts of the slowest lossless listener.",
		      survey->channels, lag, false);
	print_by_name("lock_holders", "Holds on the lock.", survey->locks, holds, true);
	print_by_name("lock_waiters", "Requests that wait for the lock.", survey->locks, waits,
		      true);
	print_by_name("lock_held_seconds", "Age of the oldest hold.", survey->locks, hold_age,
		      false);
	print_by_name("lock_waited_seconds", "Age of the oldest waiting request.", survey->locks,
		      wait_age, false);
	print_single("lock_wait_cycles", "Circles of clients that wait for one another.",
		     (double)json_array_size(survey->cycles));
	print_by_name("leader_term_seconds", "Age of the announced leader's term.", survey->leaders,
		      age, false);
}

static void print_services(const json_t *services)
{
	print_field("service_candidates", "Servers, with the leader.", services, "candidates");
	print_field("service_callers", "Open caller handles.", services, "callers");
	print_field("service_calls_total", "Runs of a handler.", services, "calls");
	print_field("service_resends_total", "Calls sent again after a handover.", services,
		    "resends");
	print_field("service_unknown_outcomes_total",
		    "Calls that a handover left without an outcome.", services, "unknown");
	print_field("service_stale_replies_total", "Replies discarded because their term was over.",
		    services, "stale");
}

static void print_caches(const json_t *caches)
{
	print_field("cache_hits_total", "Gets that needed no load.", caches, "hits");
	print_field("cache_misses_total", "Gets that did.", caches, "misses");
	print_field("cache_discards_total", "Loads that an invalidation overtook.", caches,
		    "discards");
	print_field("cache_flushes_total", "Times that a handle dropped everything.", caches,
		    "flushes");
	print_field("cache_evictions_total", "Values dropped for lack of room.", caches,
		    "evictions");
	print_field("cache_values", "Values, in all processes.", caches, "values");
	print_field("cache_bytes", "The memory that they take.", caches, "bytes");
}

static void print_store(const json_t *store)
{
	print_single("store_keys", "Keys that have a value.", (double)text_integer(store, "keys"));
	print_single("store_bytes", "Bytes that count towards the quota.",
		     (double)text_integer(store, "bytes"));
	print_single("store_writes_total", "Changes, and epochs begun or ended.",
		     (double)text_integer(store, "writes"));
	print_single("epoch_discards_total", "Results of outdated intentions.",
		     (double)text_integer(store, "discards"));
}

int command_metrics(int argc, char **argv)
{
	struct survey survey;
	int rc;

	parse_bare(argc, argv, "Print the bus's state in Prometheus's text format.");
	rc = survey_look(SURVEY_ALL, &survey);
	if (rc == 0 || rc == -ENOENT) {
		print_survey(&survey, rc == 0);
		print_services(survey.services);
		print_caches(survey.caches);
		print_store(json_array_get(survey.store, 0));
	}
	survey_free(&survey);
	return rc == -ENOENT ? EX_OK : conclude(rc);
}
