#include "cycles.h"

#include "text.h"

struct edge {
	struct node *from;
	struct node *to;
	json_t *request;
};

struct node {
	const json_t *row;
	GPtrArray *edges;
	bool waits;
	bool in_cycle;
	/* The search that reached it last, and how. */
	const struct node *reached_from;
	const struct edge *reached_by;
};

struct wait_graph {
	GHashTable *by_client;
	GPtrArray *nodes;
};

static void free_node(void *node)
{
	g_ptr_array_unref(((struct node *)node)->edges);
	g_free(node);
}

struct wait_graph *wait_graph_new(void)
{
	struct wait_graph *graph = g_new(struct wait_graph, 1);

	graph->by_client = g_hash_table_new(g_str_hash, g_str_equal);
	graph->nodes = g_ptr_array_new_with_free_func(free_node);
	return graph;
}

static struct node *node_for(struct wait_graph *graph, const json_t *row)
{
	struct node *node = g_hash_table_lookup(graph->by_client, text_string(row, "client"));

	if (node)
		return node;
	node = g_new(struct node, 1);
	*node = (struct node){ .row = row, .edges = g_ptr_array_new_with_free_func(g_free) };
	g_hash_table_insert(graph->by_client, (char *)text_string(row, "client"), node);
	g_ptr_array_add(graph->nodes, node);
	return node;
}

void wait_graph_add(struct wait_graph *graph, const json_t *waiter, const json_t *blocker,
		    json_t *request)
{
	struct edge *edge = g_new(struct edge, 1);

	edge->from = node_for(graph, waiter);
	edge->to = node_for(graph, blocker);
	edge->request = request;
	edge->from->waits |= request != NULL;
	g_ptr_array_add(edge->from->edges, edge);
}

bool wait_graph_waits(const struct wait_graph *graph, const json_t *client)
{
	const struct node *node =
		g_hash_table_lookup(graph->by_client, text_string(client, "client"));

	return node && node->waits;
}

/* Breadth first, so that the cycle is the shortest through `start`. */
static bool leads_back(struct node *start)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, start);
	for (guint i = 0; i < queue->len && start->reached_from != start; i++) {
		const GPtrArray *edges = ((struct node *)queue->pdata[i])->edges;

		for (guint j = 0; j < edges->len; j++) {
			const struct edge *edge = edges->pdata[j];

			if (edge->to->reached_from == start)
				continue;
			edge->to->reached_from = start;
			edge->to->reached_by = edge;
			g_ptr_array_add(queue, edge->to);
		}
	}
	return start->reached_from == start;
}

static json_t *tell_cycle(struct node *start)
{
	g_autoptr(GString) text = g_string_new("");
	struct node *node = start;

	do {
		const struct edge *edge = node->reached_by;
		g_autofree char *name = edge->request ? text_shown(edge->request, "name") : NULL;
		g_autofree char *whom = text_client(node->row);
		g_autofree char *step =
			name ? g_strdup_printf(" waits for \"%s\" behind %s", name, whom)
			     : g_strdup_printf(" runs %s", whom);

		g_string_prepend(text, step);
		if (edge->request)
			json_object_set_new(edge->request, "cycle", json_true());
		node->in_cycle = true;
		node = edge->from;
		g_string_prepend(text, node == start ? "" : ", which");
	} while (node != start);
	g_autofree char *first = text_client(start->row);

	return json_sprintf("wait cycle: %s%s", first, text->str);
}

void wait_graph_finish(struct wait_graph *graph, json_t *sentences)
{
	for (guint i = 0; i < graph->nodes->len; i++) {
		struct node *node = graph->nodes->pdata[i];

		if (node->waits && !node->in_cycle && leads_back(node))
			json_array_append_new(sentences, tell_cycle(node));
	}
	g_hash_table_unref(graph->by_client);
	g_ptr_array_unref(graph->nodes);
	g_free(graph);
}
