/* Looking at the store. */
#include "client/handle.h"
#include "store/layout.h"

#include <shmbus/inspect.h>

int shmbus_store_query(struct shmbus *bus,
		       void (*visit)(void *context, const struct shmbus_store_info *store),
		       void *context)
{
	struct handle handle;
	struct pair_value totals;
	int rc = visit ? handle_borrow(&handle, bus) : fail_null("the visitor");

	if (rc < 0)
		return rc;
	totals = pair_load(&store_root(&bus->client)->totals);
	visit(context,
	      &(struct shmbus_store_info){ .keys = (union totals){ totals.value }.keys,
					   .bytes = (union totals){ totals.value }.bytes,
					   .version = totals.version,
					   .discards = load(&store_root(&bus->client)->discards) });
	return handle_return(&handle, 0);
}
