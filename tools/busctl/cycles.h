/* Finding the clients that wait for one another in a circle. Clients are given by any row of
 * theirs. */
#ifndef BUSCTL_CYCLES_H
#define BUSCTL_CYCLES_H

#include <jansson.h>

struct wait_graph *wait_graph_new(void);

/* `request` is the pending row that is the reason, or NULL if `waiter` runs `blocker`. */
void wait_graph_add(struct wait_graph *graph, const json_t *waiter, const json_t *blocker,
		    json_t *request);

/* Whether a request of the client's is blocked. */
bool wait_graph_waits(const struct wait_graph *graph, const json_t *client);

/* Append a sentence for each cycle, mark its requests, and free the graph. */
void wait_graph_finish(struct wait_graph *graph, json_t *sentences);

#endif
