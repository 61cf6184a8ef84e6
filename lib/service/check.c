#include "service/check.h"

#include "channel/check.h"
#include "service/ordered_calls.h"

#include <stdlib.h>

static int check_mailbox(struct client *self, struct service_entry *entry)
{
	struct pair_value mailbox = pair_load(&entry->mailbox);
	struct name_place place = { .number = (uint32_t)mailbox.value };

	return mailbox.version ? channel_check_ring(self, &place, "a leader's mailbox") : 0;
}

static int check_tickets(struct client *self, struct service_entry *entry, const char *name)
{
	struct ordered_call *calls;
	size_t count;
	int rc = ordered_calls_find(&(struct membership){ self, entry, NULL }, &calls, &count);

	for (size_t i = 0; i < count && rc == 0; i++)
		if (calls[i].ticket > load(&entry->tickets) ||
		    (i && calls[i].ticket == calls[i - 1].ticket))
			rc = fail_damaged("the ordered calls to \"%s\" have no one order", name);
	free(calls);
	return rc;
}

static int check_entry(struct client *self, const struct name_place *place, const char *name)
{
	int rc = check_mailbox(self, place->entry);

	return rc == -EUCLEAN ? rc : check_tickets(self, place->entry, name);
}

void service_check(struct client *self, struct checker *checker)
{
	name_check(self, &service_kind, checker, check_entry);
}
