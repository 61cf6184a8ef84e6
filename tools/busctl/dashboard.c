#include "dashboard.h"

#include "cli.h"
#include "survey.h"
#include "table.h"

#include <math.h>

#define BAR_WIDTH 16
/* A blank line and a heading. */
#define SECTION_OVERHEAD 2

struct section {
	json_t *rows;
	const char *const *columns;
	/* How many lines it gets, after its overhead. */
	size_t room;
};

static void measure_rates(struct dashboard *dashboard, json_t *channels)
{
	GHashTable *posts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref, NULL);
	gint64 now = g_get_monotonic_time();
	json_t *channel;
	size_t i;

	json_array_foreach(channels, i, channel) {
		GBytes *name = text_get(channel, "name");
		size_t count = (size_t)text_integer(channel, "posts");

		if (dashboard->posts) {
			size_t before =
				GPOINTER_TO_SIZE(g_hash_table_lookup(dashboard->posts, name));
			/* A channel that has been made anew counts from 0 again. */
			double rate = (double)(count - (before <= count ? before : 0)) *
				      G_USEC_PER_SEC / (double)MAX(now - dashboard->taken_at, 1);

			json_object_set_new(channel, "posts/s", json_integer(llround(rate)));
		}
		g_hash_table_insert(posts, name, GSIZE_TO_POINTER(count));
	}
	dashboard_free(dashboard);
	dashboard->posts = posts;
	dashboard->taken_at = now;
}

static int most_urgent_first(const void *left, const void *right)
{
	static const char *const keys[] = { "lag", "posts/s" };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		json_int_t a = text_integer(*(json_t *const *)left, keys[i]);
		json_int_t b = text_integer(*(json_t *const *)right, keys[i]);

		if (a != b)
			return a < b ? 1 : -1;
	}
	return 0;
}

static json_t *listener_rows(const struct survey *survey)
{
	json_t *rows = survey_listeners(survey), *sorted = json_array(), *row;
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	size_t i;

	json_array_foreach(rows, i, row) {
		json_int_t capacity = text_integer(row, "capacity");
		json_int_t lag = MIN(text_integer(row, "lag"), capacity);
		int filled = (int)((lag * BAR_WIDTH + capacity - 1) / capacity);
		g_autofree char *bar = g_strnfill(filled, '#');

		json_object_set_new(row, "ring", json_sprintf("[%-*s]", BAR_WIDTH, bar));
		g_ptr_array_add(order, row);
	}
	g_ptr_array_sort(order, most_urgent_first);
	for (i = 0; i < order->len; i++)
		json_array_append(sorted, order->pdata[i]);
	json_decref(rows);
	return sorted;
}

/* Deal the lines out one by one, so that a long section does not push the others off. */
static void share_room(struct section *sections, size_t count, size_t lines)
{
	for (size_t i = 0; i < count; i++)
		if (json_array_size(sections[i].rows))
			lines -= MIN(lines, SECTION_OVERHEAD);
	for (bool dealt = true; dealt;) {
		dealt = false;
		for (size_t i = 0; i < count && lines; i++) {
			if (sections[i].room < json_array_size(sections[i].rows)) {
				sections[i].room++;
				lines--;
				dealt = true;
			}
		}
	}
}

static void render_section(GPtrArray *lines, const struct section *section, const char *title)
{
	size_t count = json_array_size(section->rows);
	size_t shown = section->room < count ? MAX(section->room, 2) - 1 : count;
	const char *columns[16] = { title };
	json_t *rows = json_array();

	for (size_t i = 0; section->columns[i]; i++)
		columns[i + 1] = section->columns[i];
	for (size_t i = 0; i < shown; i++) {
		json_t *row = json_array_get(section->rows, i);
		g_autofree char *name = text_shown(row, "name");

		json_object_set_new(row, title, json_string(name));
		json_array_append(rows, row);
	}
	if (count)
		g_ptr_array_add(lines, g_strdup(""));
	table_render(lines, rows, columns);
	if (shown < count && section->room > 1)
		g_ptr_array_add(lines, g_strdup_printf("and %zu more", count - shown));
	json_decref(rows);
}

static void render_survey(GPtrArray *lines, const struct survey *survey, size_t height)
{
	static const char *const titles[] = { "channel", "lock",  "leader",
					      "service", "cache", "store" };
	struct section sections[] = {
		{ listener_rows(survey),
		  (const char *const[]){ "posts/s", "lag", "ring", "pid", "label", NULL }, 0 },
		{ survey->locks,
		  (const char *const[]){ "state", "mode", "for", "client", "blocked_by", "pid",
					 "label", NULL },
		  0 },
		{ survey->leaders, (const char *const[]){ "for", "pid", "value", NULL }, 0 },
		{ survey->services,
		  (const char *const[]){ "candidates", "callers", "calls", "resends", "unknown",
					 "stale", NULL },
		  0 },
		{ survey->caches,
		  (const char *const[]){ "hits", "misses", "discards", "flushes", "values", "bytes",
					 NULL },
		  0 },
		{ survey->store,
		  (const char *const[]){ "keys", "bytes", "writes", "discards", NULL }, 0 },
	};
	json_t *cycle;
	size_t i;

	g_ptr_array_add(lines, g_strdup_printf("clients: %zu   lock requests: %zu   leaders: %zu",
					       json_array_size(survey->peers),
					       json_array_size(survey->locks),
					       json_array_size(survey->leaders)));
	json_array_foreach(survey->cycles, i, cycle)
		g_ptr_array_add(lines, g_strdup(json_string_value(cycle)));
	share_room(sections, G_N_ELEMENTS(sections),
		   height ? height - MIN(height, lines->len) : SIZE_MAX);
	for (i = 0; i < G_N_ELEMENTS(sections); i++)
		render_section(lines, &sections[i], titles[i]);
	json_decref(sections[0].rows);
}

GPtrArray *dashboard_render(struct dashboard *dashboard, size_t height)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	struct survey survey;

	dashboard->result = survey_look(SURVEY_ALL, &survey);
	if (dashboard->result < 0) {
		g_ptr_array_add(lines,
				text_escape(shmbus_last_error(), strlen(shmbus_last_error())));
	} else {
		measure_rates(dashboard, survey.channels);
		render_survey(lines, &survey, height);
	}
	survey_free(&survey);
	return lines;
}

void dashboard_free(struct dashboard *dashboard)
{
	g_clear_pointer(&dashboard->posts, g_hash_table_unref);
}
