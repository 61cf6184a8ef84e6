/*
 * A server whose callbacks leave notices on a desk, for the program to take as events. Its threads
 * wait there for room, and for the program to finish an opening or a closing.
 */
#include "loop/source.h"
#include "service/server.h"

#include <stdio.h>

#define NOTICES_MAX 256

struct notice {
	enum shmbus_event_type type;
	struct shmbus_grant grant;
	struct shmbus_request *request;
	uint64_t client;
};

struct desk {
	struct shmbus_server server;
	/* Bumped when a wait may be over. */
	word32 changes;
	word32 is_abandoned;
	/* The loop's mutex guards the rest. */
	struct source source;
	struct notice notices[NOTICES_MAX];
	unsigned first;
	unsigned count;
	/* The term waits for shmbus_server_proceed(), and its event has been taken. */
	bool is_halted;
	bool may_proceed;
	bool has_failed;
	char failure[FAILURE_MAX];
};

static struct desk *desk_of(struct source *source)
{
	return caa_container_of(source, struct desk, source);
}

static bool is_attended(struct desk *desk)
{
	return !load32(&desk->is_abandoned) &&
	       load32(&desk->server.lock.handle.bus->status) == BUS_OPEN;
}

/* With the loop locked. False once nobody will take events any more. */
static bool await_change(struct desk *desk)
{
	struct watch watches[] = { futex_sample(&desk->changes),
				   futex_sample(&desk->server.lock.handle.interrupts) };

	if (!is_attended(desk))
		return false;
	loop_unlock(desk->source.loop);
	futex_sleep_any(watches, CAA_ARRAY_SIZE(watches), clock_now() + BACKSTOP, INTERRUPT_POLL);
	loop_lock(desk->source.loop);
	return true;
}

static bool halts(enum shmbus_event_type type)
{
	return type == SHMBUS_EVENT_SERVER_OPEN || type == SHMBUS_EVENT_SERVER_CLOSE;
}

/* False if the program will never see it, or never finished what it asks for. */
static bool leave(struct desk *desk, struct notice notice)
{
	bool is_left;

	loop_lock(desk->source.loop);
	while (desk->count == NOTICES_MAX && await_change(desk))
		;
	is_left = is_attended(desk);
	if (is_left) {
		desk->notices[(desk->first + desk->count++) % NOTICES_MAX] = notice;
		source_reconsider(&desk->source);
	}
	if (is_left && halts(notice.type))
		for (desk->is_halted = true; desk->is_halted && is_left;)
			is_left = await_change(desk);
	loop_unlock(desk->source.loop);
	return is_left;
}

/* With the loop locked. */
static bool pick_up(struct desk *desk, struct notice *notice)
{
	if (!desk->count)
		return false;
	*notice = desk->notices[desk->first];
	desk->first = (desk->first + 1) % NOTICES_MAX;
	if (desk->count-- == NOTICES_MAX)
		futex_bump(&desk->changes);
	return true;
}

static void turn_away(struct shmbus_request *request)
{
	shmbus_respond_error(request, -EAGAIN, "the server was closed before it saw the request");
}

static int open_term(void *context, const struct shmbus_grant *grant)
{
	struct desk *desk = context;

	if (!leave(desk, (struct notice){ SHMBUS_EVENT_SERVER_OPEN, .grant = *grant }))
		return fail_literal(-ECANCELED, "the server was closed while it opened");
	return desk->has_failed ? fail(-EIO, "%s", desk->failure) : 0;
}

static void handle_request(void *desk, struct shmbus_request *request)
{
	if (!leave(desk, (struct notice){ SHMBUS_EVENT_REQUEST, .request = request }))
		turn_away(request);
}

static void note_gone(void *desk, uint64_t client)
{
	leave(desk, (struct notice){ SHMBUS_EVENT_CALLER_GONE, .client = client });
}

static void close_term(void *context)
{
	struct desk *desk = context;
	struct notice notice;
	bool has_more = !leave(desk, (struct notice){ .type = SHMBUS_EVENT_SERVER_CLOSE });

	while (has_more) {
		loop_lock(desk->source.loop);
		has_more = pick_up(desk, &notice);
		loop_unlock(desk->source.loop);
		if (has_more && notice.request)
			turn_away(notice.request);
	}
}

static bool is_due(struct source *source)
{
	return desk_of(source)->count && is_attended(desk_of(source));
}

static int take(struct source *source, struct shmbus_event *event)
{
	struct desk *desk = desk_of(source);
	struct notice notice;

	if (!is_attended(desk) || !pick_up(desk, &notice))
		return -EAGAIN;
	desk->may_proceed |= halts(notice.type);
	event->type = notice.type;
	event->server = &desk->server;
	event->grant = notice.grant;
	event->request = notice.request;
	event->message.sender = notice.client;
	return 0;
}

static const struct source_kind kind = { .is_due = is_due, .take = take, .streams = true };

static int prepare(struct shmbus_server *server, void *context)
{
	struct desk *desk = (struct desk *)server;

	server->service.context = desk;
	desk->source = (struct source){ .kind = &kind, .seat = &server->lock.seat->seat };
	return HANDLE_CALL(server, 0,
			   source_watch(server->lock.handle.bus, &desk->source, context));
}

static void abandon(struct shmbus_server *server)
{
	struct desk *desk = (struct desk *)server;

	store32(&desk->is_abandoned, true);
	futex_bump(&desk->changes);
}

static void finish(struct shmbus_server *server)
{
	leave((struct desk *)server, (struct notice){ .type = SHMBUS_EVENT_SERVER_DONE });
}

static void detach(struct shmbus_server *server)
{
	source_remove(&((struct desk *)server)->source);
}

static const struct server_hooks hooks = { sizeof(struct desk), prepare, abandon, finish, detach };

int shmbus_serve_events(struct shmbus *bus, const char *name, void *context,
			struct shmbus_server **server)
{
	/* Leaving a notice takes no time, so a second worker would only reorder requests. */
	struct shmbus_service service = { .size = sizeof(service),
					  .open = open_term,
					  .handle = handle_request,
					  .gone = note_gone,
					  .close = close_term,
					  .workers = 1 };

	return server_open(bus, name, &service, &hooks, context, server);
}

static int proceed(struct desk *desk, const char *failure)
{
	bool may_proceed;

	loop_lock(desk->source.loop);
	may_proceed = desk->may_proceed;
	if (may_proceed) {
		desk->may_proceed = desk->is_halted = false;
		desk->has_failed = failure;
		snprintf(desk->failure, sizeof(desk->failure), "%s", failure ? failure : "");
		futex_bump(&desk->changes);
	}
	loop_unlock(desk->source.loop);
	return may_proceed ? 0 : fail_literal(-EPERM, "the server is neither opening nor closing");
}

int shmbus_server_proceed(struct shmbus_server *server, const char *failure)
{
	/* The server's own handle is busy on its thread. */
	struct handle handle;
	int rc = server && server->hooks == &hooks
			 ? handle_borrow(&handle, server->lock.handle.bus)
			 : fail_literal(-EINVAL, "the server is not one of shmbus_serve_events()");

	return rc < 0 ? rc : handle_return(&handle, proceed((struct desk *)server, failure));
}
