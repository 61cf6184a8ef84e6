#include "blocking.h"

#include "cycles.h"

static bool is(const json_t *row, const char *key, const char *value)
{
	return strcmp(text_string(row, key), value) == 0;
}

/* Requests that can be held together form a run. Each waits for the whole of the run before it. */
static void link_queues(const json_t *locks, struct wait_graph *graph)
{
	size_t previous_run = 0, run = 0, i;
	json_t *row;

	json_array_foreach(locks, i, row) {
		const json_t *first = json_array_get(locks, run);
		json_t *blockers;

		if (!text_equal(first, row, "name")) {
			previous_run = run = i;
		} else if (is(row, "mode", "exclusive") || is(first, "mode", "exclusive")) {
			previous_run = run;
			run = i;
		}
		if (!is(row, "state", "pending"))
			continue;
		blockers = json_array();
		for (size_t j = previous_run; j < run; j++) {
			const json_t *blocker = json_array_get(locks, j);

			json_array_append(blockers, json_object_get(blocker, "client"));
			/* One client's own requests in a row are only a queue. */
			if (!is(blocker, "state", "pending") || !text_equal(blocker, row, "client"))
				wait_graph_add(graph, row, blocker, row);
		}
		json_object_set_new(row, "blocked_by", blockers);
	}
}

static int parent_of(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
	const char *line =
		g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;

	return line ? (int)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* A wrapper such as `busctl lock` lets go only when its command ends, so it waits for that. */
static void link_wrappers(const json_t *peers, struct wait_graph *graph)
{
	g_autoptr(GHashTable) wrappers = g_hash_table_new(NULL, NULL);
	json_t *peer, *wrapper;
	size_t i;

	json_array_foreach(peers, i, peer)
		if (text_flag(peer, "local") && text_flag(peer, "extended"))
			g_hash_table_insert(wrappers, GINT_TO_POINTER(text_integer(peer, "pid")),
					    peer);
	json_array_foreach(peers, i, peer) {
		int pid = text_flag(peer, "local") && wait_graph_waits(graph, peer)
				  ? (int)text_integer(peer, "pid")
				  : 0;

		while (pid > 1 && g_hash_table_size(wrappers)) {
			pid = parent_of(pid);
			wrapper = g_hash_table_lookup(wrappers, GINT_TO_POINTER(pid));
			if (wrapper)
				wait_graph_add(graph, wrapper, peer, NULL);
		}
	}
}

void blocking_explain(struct survey *survey)
{
	struct wait_graph *graph = wait_graph_new();

	link_queues(survey->locks, graph);
	link_wrappers(survey->peers, graph);
	wait_graph_finish(graph, survey->cycles);
}
