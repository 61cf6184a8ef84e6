/* Looking at services. */
#include "client/handle.h"
#include "service/registry.h"

#include <shmbus/inspect.h>

struct query {
	struct client *self;
	void (*visit)(void *context, const struct shmbus_service_info *service);
	void *context;
};

static int describe(void *context, void *record, uint32_t)
{
	struct query *query = context;
	struct service_entry *entry = record;
	struct seat_walk walk = seat_walk(&query->self->segment, &entry->name.seats);
	char name[SHMBUS_NAME_MAX + 1];
	struct service_seat *seat;
	int rc = name_read(query->self, &entry->name, name);
	struct shmbus_service_info service = { .name = name,
					       .calls = load(&entry->calls),
					       .resends = load(&entry->resends),
					       .unknown_outcomes = load(&entry->unknown_outcomes),
					       .stale_replies = load(&entry->stale_replies) };

	if (rc < 0)
		return rc == -ENOENT ? 0 : rc;
	for_each_seat(seat, walk) {
		enum role role;

		if (seat_member(query->self, seat, &role))
			++*(role == ROLE_CALLER ? &service.callers : &service.candidates);
	}
	if (!walk.error && name_is(query->self, &entry->name, name))
		query->visit(query->context, &service);
	return walk.error;
}

int shmbus_service_query(struct shmbus *bus,
			 void (*visit)(void *context, const struct shmbus_service_info *service),
			 void *context)
{
	struct handle handle;
	int rc = visit ? handle_borrow(&handle, bus) : fail_null("the visitor");

	if (rc < 0)
		return rc;
	rc = name_visit(&bus->client, &service_kind, describe,
			&(struct query){ &bus->client, visit, context });
	return handle_return(&handle, rc);
}
