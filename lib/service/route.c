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

static struct route *route_open(struct term *term, const struct request_header *header,
				uint64_t client)
{
	struct client *self = term->member.self;
	struct route *route = malloc(sizeof(*route));

	if (!route)
		return NULL;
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
	if (!route->slots || mailbox_join(term->bus, route->mailbox, &route->channel) < 0 ||
	    !caller_is_there(term, route)) {
		shmbus_channel_close(route->channel);
		free(route);
		return NULL;
	}
	cds_list_add_tail(&route->link, &term->routes);
	term_wake_steward(term);
	return route;
}

struct route *route_find(struct term *term, const struct request_header *header, uint64_t client)
{
	struct route **place;

	if (header->mailbox >= CHANNEL_LIMIT)
		return NULL;
	/* A route's seat at the mailbox keeps that number from any later caller. */
	place = &term->route_table[header->mailbox];
	if (!*place)
		*place = route_open(term, header, client);
	if (!*place || (*place)->caller != header->caller)
		return NULL;
	(*place)->users++;
	return *place;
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

void routes_review(struct term *term, struct sleep *sleep)
{
	struct route *route, *next;

	term_lock(term);
	/* Only this thread removes routes, so `next` lasts while the term is unlocked. */
	cds_list_for_each_entry_safe(route, next, &term->routes, link) {
		uint64_t client = route->client;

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
}

void routes_close(struct term *term)
{
	struct route *route, *next;

	term_lock(term);
	cds_list_for_each_entry_safe(route, next, &term->routes, link)
		route_close(term, route);
	term_unlock(term);
}
