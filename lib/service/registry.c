#include "service/registry.h"

#include <shmbus/call.h>
#include <string.h>

static int renew(struct client *, void *record)
{
	struct service_entry *entry = record;

	/* The new name's tokens may be lower. */
	pair_cas(&entry->mailbox, pair_load(&entry->mailbox), (struct pair_value){});
	store(&entry->calls, 0);
	store(&entry->resends, 0);
	store(&entry->unknown_outcomes, 0);
	store(&entry->stale_replies, 0);
	failure_write(entry, "");
	return 0;
}

const struct name_kind service_kind = {
	.area = AREA_SERVICES,
	.shape = { .record_size = sizeof(struct service_entry),
		   .first_shift = 0,
		   .limit = 16384,
		   .noun = "services" },
	.renew = renew,
};

const struct pool_shape slot_shape = {
	.record_size = sizeof(struct call_slot),
	.first_shift = 1,
	.limit = SHMBUS_CALLS_MAX,
	.noun = "calls in flight on one handle",
};

int membership_begin(struct membership *member, struct client *self, const char *name)
{
	struct name_place place;
	int rc = name_open(self, &service_kind, name, &place);

	if (rc == 0)
		*member =
			(struct membership){ self, place.entry, (struct service_seat *)place.seat };
	return rc;
}

void membership_set_role(const struct membership *member, enum role role)
{
	store(&member->seat->role, member->self->id << ROLE_BITS | role);
}

void membership_end(struct membership *member)
{
	if (!member->seat)
		return;
	store(&member->seat->role, 0);
	seat_leave(&member->seat->seat);
	member->seat = NULL;
}

uint64_t seat_member(struct client *self, const struct service_seat *seat, enum role *role)
{
	uint64_t bits = load(&seat->role);

	*role = bits % (1u << ROLE_BITS);
	return client_is_alive(self, bits >> ROLE_BITS) ? bits >> ROLE_BITS : 0;
}

struct pool *seat_slots(struct client *self, const struct service_seat *seat)
{
	return segment_follow(&self->segment, &seat->slots, sizeof(struct pool));
}

void failure_write(struct service_entry *entry, const char *text)
{
	uint64_t words[FAILURE_WORDS] = {};

	memcpy(words, text, strnlen(text, sizeof(words)));
	for (int i = 0; i < FAILURE_WORDS; i++)
		store(&entry->failure[i], words[i]);
}

void failure_read(const struct service_entry *entry, char text[FAILURE_MAX])
{
	for (int i = 0; i < FAILURE_WORDS; i++)
		memcpy(text + i * sizeof(word), &(uint64_t){ load(&entry->failure[i]) },
		       sizeof(word));
	text[FAILURE_MAX - 1] = '\0';
}
