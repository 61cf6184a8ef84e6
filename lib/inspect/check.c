#include "cache/check.h"
#include "channel/check.h"
#include "client/doorbell.h"
#include "client/handle.h"
#include "lock/check.h"
#include "peer/address.h"
#include "service/check.h"
#include "store/check.h"

#include <shmbus/inspect.h>

int shmbus_check(struct shmbus *bus, void (*report)(void *context, const char *problem),
		 void *context)
{
	struct checker checker = { report, context, 0 };
	struct handle handle;
	int rc = handle_borrow(&handle, bus);

	if (rc < 0)
		return rc;
	client_check(&bus->client, &checker);
	doorbell_check(&bus->client, &checker);
	channel_check(&bus->client, &checker);
	address_check(&bus->client, &checker);
	lock_check(&bus->client, &checker);
	service_check(&bus->client, &checker);
	store_check(&bus->client, &checker);
	cache_check(&bus->client, &checker);
	if (checker.problems > 1)
		rc = fail_damaged("%u of its invariants are broken", checker.problems);
	else if (checker.problems)
		rc = fail_damaged("one of its invariants is broken");
	return handle_return(&handle, rc);
}
