/* Serving and calling. */
#include "worker.h"

#include <errno.h>
#include <sched.h>

static enum shmbus_format format_of(uint64_t number)
{
	return number % (SHMBUS_CLONE + 1);
}

static void handle(void *, struct shmbus_request *request)
{
	uint64_t number = *(const uint64_t *)request->data;

	REQUIRE(request->format == format_of(number));
	if (number % 16 == 0 && request->attempt == 1) {
		shmbus_respond_error(request, -EAGAIN, "not yet");
		return;
	}
	history_add(HANDLED, number, 0, 0, 0);
	if (number % 4 == 0)
		sched_yield();
	shmbus_respond_as(request, format_of(number + 1), &number, sizeof(number));
}

void calls_open(struct worker *worker)
{
	struct shmbus_service service = { .size = sizeof(service), .handle = handle, .workers = 2 };
	unsigned dice = roll(worker, 9);

	REQUIRE(shmbus_caller_open(worker->bus, "service", &worker->caller) == 0);
	if (dice == 0)
		REQUIRE(shmbus_serve_events(worker->bus, "service", NULL, &worker->server) == 0);
	else if (dice < 3)
		REQUIRE(shmbus_serve(worker->bus, "service", &service, &worker->server) == 0);
}

void calls_close(struct worker *worker)
{
	shmbus_caller_close(worker->caller);
	shmbus_server_close(worker->server);
}

static void note_end(uint64_t number, int rc, const struct shmbus_reply *reply)
{
	REQUIRE(rc == 0 ? *(const uint64_t *)reply->data == number &&
				  reply->format == format_of(number + 1)
			: rc == -ETIMEDOUT || rc == -ECONNRESET || rc == -EREMOTEIO);
	history_add(ANSWERED, number, (uint64_t)rc, reply->may_have_run, 0);
}

void calls_note(const struct shmbus_event *event)
{
	note_end(GPOINTER_TO_SIZE(event->context), event->error, event->reply);
}

void calls_serve(struct worker *worker, const struct shmbus_event *event)
{
	if (event->type == SHMBUS_EVENT_REQUEST)
		handle(NULL, event->request);
	else if (event->type == SHMBUS_EVENT_SERVER_DONE)
		shmbus_server_close(g_steal_pointer(&worker->server));
	else if (event->type != SHMBUS_EVENT_CALLER_GONE)
		REQUIRE(shmbus_server_proceed(event->server,
					      roll(worker, 8) ? NULL : "by chance") == 0);
}

void calls_step(struct worker *worker)
{
	static const char *const orders[ORDER_KEYS + 1] = { NULL, "first", "second", "third" };
	uint64_t number = (uint64_t)worker->number << SERIAL_BITS | worker->calls++;
	unsigned order = roll(worker, ORDER_KEYS + 1);
	bool blocks = !roll(worker, 8);
	struct shmbus_call_options options = { .size = sizeof(options),
					       .flags = roll(worker, 2) ? SHMBUS_IDEMPOTENT : 0,
					       .timeout_ns = 1 + roll(worker, (blocks ? 1 : 200) *
										      MILLISECOND),
					       .backoff_ns = MILLISECOND / 10,
					       .order = orders[order],
					       .format = format_of(number) };
	struct shmbus_reply reply;

	if (!roll(worker, 200))
		shmbus_server_resign(worker->server);
	if (!roll(worker, 1000))
		shmbus_server_withdraw(worker->server);
	history_add(CALLING, number, order, options.flags, 0);
	if (blocks)
		note_end(number,
			 shmbus_call(worker->caller, &number, sizeof(number), &options, &reply),
			 &reply);
	else
		REQUIRE(shmbus_call_async(worker->caller, &number, sizeof(number), &options,
					  GSIZE_TO_POINTER(number)) == 0);
	history_add(CALLED, number, 0, 0, 0);
}
