#include "counters.h"

#include <string.h>

static void add_named(json_t *rows, const char *name, json_t *row)
{
	text_set(row, "name", name, strlen(name));
	json_array_append_new(rows, row);
}

static void add_service(void *rows, const struct shmbus_service_info *service)
{
	add_named(rows, service->name,
		  json_pack("{si si sI sI sI sI}", "candidates", service->candidates, "callers",
			    service->callers, "calls", (json_int_t)service->calls, "resends",
			    (json_int_t)service->resends, "unknown",
			    (json_int_t)service->unknown_outcomes, "stale",
			    (json_int_t)service->stale_replies));
}

int counters_take(struct shmbus *bus, struct survey *survey)
{
	return shmbus_service_query(bus, add_service, survey->services);
}
