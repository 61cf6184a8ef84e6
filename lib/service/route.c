/* The coming and going of routes. */
#include "client/sleep.h"
#include "service/term.h"

#include <stdlib.h>

static bool caller_is_there(struct term *term, const struct route *route)
{
	enum role role;

	return load(&route->seat->caller) == route->caller &&
	       seat_member(term->member.self, route->seat, &role) == route->client;
}

static int route_open(struct term *term, const struct request_header *header, uint64_t client,
		      struct route **opened)
{
	struct client *self = term->member.self;
	struct route *route = malloc(sizeof(*route));
	int rc;

	if (!route)
		return fail_no_memory();
	*route = (struct route){ .caller = header->caller,
				 .client = client,
				 .mailbox = header->mailbox,
				 .seat = segment_at(&self->segment,
						    (uint64_t)header->seat * CACHE_LINE, SEAT_SIZE,
						    1),
				 .users = 1,
				 .mutex = PTHREAD_MUTEX_INITIALIZER,
				 .outbox = CDS_LIST_HEAD_INIT(route->outbox) };
	route->slots = route->seat ? seat_slots(self, route->seat) : NULL;
	rc = route->slots ? mailbox_join(term->bus, route->mailbox, &route->channel) : -EUCLEAN;
	if (rc == 0 && !caller_is_there(term, route))
		rc = -ESRCH;
	if (rc != 0) {
		shmbus_channel_close(route->channel);
		free(route);
		return rc;
	}
	cds_list_add_tail(&route->link, &term->routes);
	term_wake_steward(term);
	*opened = route;
	return 0;
}

int route_find(struct term *term, const struct request_header *header, uint64_t client,
	       struct route **found)
{
	struct route **place;
	int rc;

	if (header->mailbox >= CHANNEL_LIMIT)
		return -EBADMSG;
	/* A route's seat at the mailbox keeps that number from any later caller. */
	place = &term->route_table[header->mailbox];
	rc = *place ? 0 : route_open(term, header, client, place);
	if (rc != 0 || (*place)->caller != header->caller)
		return rc ? rc : -ESRCH;
	(*place)->users++;
	*found = *place;
	return 0;
}

void route_put(struct route *route)
{
	if (!--route->users)
		free(route);
}

/* Called and left with the term locked, which it unlocks meanwhile. */
static void route_close(struct term *term, struct route *route)
{
	struct job *job, *next;
	CDS_LIST_HEAD(unsent);

	cds_list_del(&route->link);
	term->route_table[route->mailbox] = NULL;
	term_unlock(term);
	pthread_mutex_lock(&route->mutex);
	shmbus_channel_close(route->channel);
	route->channel = NULL;
	cds_list_splice(&route->outbox, &unsent);
	pthread_mutex_unlock(&route->mutex);
	term_lock(term);
	cds_list_for_each_entry_safe(job, next, &unsent, link)
		job_free(job);
	route_put(route);
}

static bool has_route_to(struct term *term, uint64_t client)
{
	struct route *route;

	cds_list_for_each_entry(route, &term->routes, link)
		if (route->client == client)
			return true;
	return false;
}

unsigned routes_review(struct term *term, struct sleep *sleep)
{
	struct route *route, *next;
	unsigned count = 0;

	term_lock(term);
	/* Only this thread removes routes, so `next` lasts while the term is unlocked. */
	cds_list_for_each_entry_safe(route, next, &term->routes, link) {
		uint64_t client = route->client;

		count++;
		route->has_ended |= !caller_is_there(term, route);
		if (!route->has_ended)
			sleep_add_life(sleep, client);
		if (!route->has_ended || route->handlers)
			continue;
		route_close(term, route);
		if (term->service.gone && !has_route_to(term, client)) {
			term_unlock(term);
			term->service.gone(term->service.context, client);
			term_lock(term);
		}
	}
	term_unlock(term);
	return count;
}

void routes_close(struct term *term)
{
	struct route *route, *next;

	term_lock(term);
	cds_list_for_each_entry_safe(route, next, &term->routes, link)
		route_close(term, route);
	term_unlock(term);
}
