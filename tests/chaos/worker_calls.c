/* Serving and calling. */
#include "worker.h"

#include <errno.h>
#include <sched.h>

static void handle(void *context, struct shmbus_request *request)
{
	uint64_t number = *(const uint64_t *)request->data;

	(void)context;
	if (number % 16 == 0 && request->attempt == 1) {
		shmbus_respond_error(request, -EAGAIN, "not yet");
		return;
	}
	history_add(HANDLED, number, 0, 0, 0);
	if (number % 4 == 0)
		sched_yield();
	shmbus_respond(request, &number, sizeof(number));
}

void calls_open(struct worker *worker)
{
	struct shmbus_service service = { .size = sizeof(service), .handle = handle, .workers = 2 };

	REQUIRE(shmbus_caller_open(worker->bus, "service", &worker->caller) == 0);
	REQUIRE(roll(worker, 3) ||
		shmbus_serve(worker->bus, "service", &service, &worker->server) == 0);
}

void calls_close(struct worker *worker)
{
	shmbus_caller_close(worker->caller);
	shmbus_server_close(worker->server);
}

static void note_end(uint64_t number, int rc, const struct shmbus_reply *reply)
{
	REQUIRE(rc == 0 ? *(const uint64_t *)reply->data == number
			: rc == -ETIMEDOUT || rc == -ECONNRESET || rc == -EREMOTEIO);
	history_add(ANSWERED, number, (uint64_t)rc, reply->may_have_run, 0);
}

void calls_note(const struct shmbus_event *event)
{
	note_end(GPOINTER_TO_SIZE(event->context), event->error, event->reply);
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
					       .order = orders[order] };
	struct shmbus_reply reply;

	if (!roll(worker, 200))
		shmbus_server_resign(worker->server);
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
