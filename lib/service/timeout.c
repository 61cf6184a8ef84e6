/* Saying why a call was not answered in time. */
#include "service/caller.h"

#include <stdio.h>
#include <string.h>

#define CAUSE_MAX 640

/* Who is opening, and who has lost its term but not closed: it may still hold the resource. */
static void explain_vacancy(struct shmbus_caller *caller, char cause[CAUSE_MAX])
{
	char opener[CLIENT_DESCRIPTION_MAX] = "", former[CLIENT_DESCRIPTION_MAX] = "",
	     failure[FAILURE_MAX];
	struct client *self = caller->member.self;
	struct seat_walk walk = seat_walk(&self->segment, &caller->member.entry->name.seats);
	struct service_seat *seat;
	bool offered = false;

	for_each_seat(seat, walk) {
		enum role role;
		uint64_t client = seat_member(self, seat, &role);

		offered |= client && role != ROLE_CALLER;
		if (client && role == ROLE_SERVING)
			client_describe(self, client, former);
		/* Of several, the one that is stopped is the one in the way. */
		else if (client && role == ROLE_OPENING && !strstr(opener, ", stopped)"))
			client_describe(self, client, opener);
	}
	failure_read(caller->member.entry, failure);
	if (*former)
		snprintf(cause, CAUSE_MAX, "it has no leader, and the last one, %s, has not closed",
			 former);
	else if (*opener && (!*failure || strstr(opener, ", stopped)")))
		snprintf(cause, CAUSE_MAX, "%s is still opening it", opener);
	else if (offered && *failure)
		snprintf(cause, CAUSE_MAX, "it cannot be opened: %s", failure);
	else
		snprintf(cause, CAUSE_MAX,
			 offered ? "no candidate has got its lock" : "nobody serves it");
}

static void explain_leader(struct shmbus_caller *caller, char cause[CAUSE_MAX])
{
	char who[CLIENT_DESCRIPTION_MAX], failure[FAILURE_MAX];

	failure_read(caller->member.entry, failure);
	snprintf(cause, CAUSE_MAX, "its leader is %s%s%s",
		 client_describe(caller->member.self, load(&caller->leader), who),
		 *failure ? ", which has reported: " : "", failure);
}

int caller_explain_timeout(struct shmbus_caller *caller, const struct call *call)
{
	char name[SHMBUS_NAME_MAX + 1] = "", cause[CAUSE_MAX];

	name_read(caller->member.self, &caller->member.entry->name, name);
	if (caller->requests)
		explain_leader(caller, cause);
	else
		explain_vacancy(caller, cause);
	return fail(-ETIMEDOUT, "the call to \"%s\" timed out, and %s: %s", name,
		    call->reply.may_have_run ? "may have run" : "has not run", cause);
}
