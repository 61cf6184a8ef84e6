#include "cli.h"
#include "listing.h"
#include "output.h"

#include <errno.h>

static void add_row(void *rows, const struct shmbus_request_info *request)
{
	static const char *const states[] = {
		[SHMBUS_HELD] = "held", [SHMBUS_ORPHANED] = "orphaned", [SHMBUS_PENDING] = "pending"
	};
	json_t *row = json_object();

	text_set(row, "name", request->name, strlen(request->name));
	json_object_update_new(
		row, json_pack("{ss ss so si so? sb}", "state", states[request->state], "mode",
			       request->mode == SHMBUS_SHARED ? "shared" : "exclusive", "client",
			       text_id(request->client), "pid", request->pid, "token",
			       request->token ? text_id(request->token) : NULL, "stopped",
			       request->stopped));
	json_array_append_new(rows, row);
}

/* A table says "stopped" in words, where a reader looks for it. */
static void spell_out_stopped(json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);

		if (json_is_true(json_object_get(row, "stopped")))
			json_object_set_new(
				row, "pid",
				json_sprintf("%" JSON_INTEGER_FORMAT " (stopped)",
					     json_integer_value(json_object_get(row, "pid"))));
	}
}

int command_locks(int argc, char **argv)
{
	static const char *const columns[] = { "name", "state", "mode", "client",
					       "pid",  "token", NULL };
	bool json = parse_listing(argc, argv,
				  "Show each lock's holders, then its waiters in order. A hold is "
				  "orphaned when its holder has died but may still act.");
	struct shmbus *bus;
	json_t *rows;
	int rc = open_bus(SHMBUS_INSPECT, &bus);

	if (rc < 0)
		return rc == -ENOENT ? complain(EX_OK, "%s", shmbus_last_error()) : conclude(rc);
	rows = json_array();
	rc = shmbus_lock_query(bus, add_row, rows);
	shmbus_close(bus);
	if (!json)
		spell_out_stopped(rows);
	output_rows(rows, columns, json);
	return conclude(rc);
}
