/* Calls to a leader that stays. */
#include "service.h"
#include "test.h"

#include <stdatomic.h>

SUITE(calling);

static void keep(void *queue, struct shmbus_request *request)
{
	g_async_queue_push(queue, request);
}

TEST(calling, the_leader_and_others_call_alike)
{
	struct shmbus *leader = open_bus();
	struct shmbus_caller *early = open_caller(open_bus());
	struct shmbus_reply reply;

	serve(leader, (struct shmbus_service){ .handle = echo });
	must(call_text(early, "other", OPTIONS(), &reply) == 0 && is_text(&reply, "other"));
	must(reply.leader == shmbus_client_id(leader) && reply.may_have_run);
	must_succeed(shmbus_token_verify(leader, "s", reply.token));
	must(call_text(open_caller(leader), "own", OPTIONS(), &reply) == 0 &&
	     is_text(&reply, "own"));
	must(shmbus_call(early, NULL, 0, NULL, &reply) == 0 && reply.size == 0);
	must(service_counts(leader).calls == 3 && service_counts(leader).callers == 2);
}

TEST(calling, every_size_up_to_the_limit_goes_both_ways)
{
	static const size_t sizes[] = {
		8, 9, 100, 16 * KIB - 64, 16 * KIB, MIB, SHMBUS_MESSAGE_MAX
	};
	struct shmbus_caller *caller = open_caller(open_bus());
	g_autofree char *key = g_strnfill(SHMBUS_NAME_MAX, 'k'),
			*data = g_malloc(SHMBUS_MESSAGE_MAX + 1);
	struct shmbus_call_options options = { .size = sizeof(options),
					       .key = key,
					       .timeout_ns = PATIENCE };
	struct shmbus_reply reply;

	serve(open_bus(), (struct shmbus_service){ .handle = echo });
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++) {
		size_t size = sizes[i / 2];

		fill_pattern(data, size, i);
		must_succeed(shmbus_call(caller, data, size, &options, &reply));
		must(reply.size == size && has_pattern(reply.data, size, i));
	}
	must_fail(shmbus_call(caller, data, SHMBUS_MESSAGE_MAX + 1, NULL, NULL), EMSGSIZE,
		  "16 MiB");
}

TEST(calling, as_many_as_the_limit_are_in_flight_and_answered_from_another_thread)
{
	g_autoptr(GAsyncQueue) queue = g_async_queue_new();
	g_autoptr(GPtrArray) requests = g_ptr_array_new();
	struct shmbus_call_options options = { .size = sizeof(options), .timeout_ns = PATIENCE };
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	struct shmbus_event event;

	serve(open_bus(), (struct shmbus_service){ .handle = keep, .context = queue });
	for (uint64_t i = 0; i < SHMBUS_CALLS_MAX; i++)
		must_succeed(
			shmbus_call_async(caller, &i, sizeof(i), &options, GSIZE_TO_POINTER(i)));
	must_fail(shmbus_call(caller, "", 0, NULL, NULL), ENOBUFS, "65536 calls");
	while (requests->len < SHMBUS_CALLS_MAX) {
		void *request = g_async_queue_try_pop(queue);

		if (request)
			g_ptr_array_add(requests, request);
		else
			must(shmbus_next_event(bus, &event, MILLISECOND) == -ETIMEDOUT);
	}
	/* More than the caller's mailbox holds, while it reads none. */
	for (guint i = requests->len; i-- > 0;)
		echo(NULL, requests->pdata[i]);
	for (guint i = 0; i < requests->len; i++) {
		event = poll_event(bus, SHMBUS_EVENT_REPLY);
		must(event.caller == caller && !event.error &&
		     event.reply->size == sizeof(uint64_t));
		must(*(const uint64_t *)event.reply->data == GPOINTER_TO_SIZE(event.context));
	}
	expect_no_event(bus);
}

TEST(calling, replies_that_a_blocking_call_passes_still_become_events)
{
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	struct shmbus_reply reply;

	serve(open_bus(), (struct shmbus_service){ .handle = echo, .workers = 1 });
	must(shmbus_event_fd(bus) >= 0);
	start_call(caller, "one", OPTIONS());
	start_call(caller, "two", OPTIONS());
	must(call_text(caller, "three", OPTIONS(), &reply) == 0 && is_text(&reply, "three"));
	must(is_readable(shmbus_event_fd(bus), 0));
	expect_reply(bus, "one", 0);
	expect_reply(bus, "two", 0);
	expect_no_event(bus);
}

TEST(calling, a_timeout_says_who_was_in_the_way_and_whether_the_call_began)
{
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	struct shmbus_call_options brief = OPTIONS(.timeout_ns = 20 * MILLISECOND);
	struct shmbus_reply reply;
	struct child *server;

	must_fail(call_text(caller, "a", brief, &reply), ETIMEDOUT,
		  "has not run: nobody serves it");
	server = spawn_server();
	await_leader(bus, server);
	stop_child(server);
	must_fail(call_text(caller, "b", brief, &reply), ETIMEDOUT, ", stopped)");
	must(!reply.may_have_run);
	start_call(caller, "c", brief);
	must(poll_event(bus, SHMBUS_EVENT_REPLY).error == -ETIMEDOUT);
	resume_child(server);
	start_call(caller, "D", OPTIONS(.timeout_ns = SECOND));
	must(hear(server) == 'D');
	must(expect_reply(bus, "D", -ETIMEDOUT).reply->may_have_run &&
	     strstr(shmbus_last_error(), "may have run"));
	tell(server);
	must(call_text(caller, "e", OPTIONS(), &reply) == 0 && is_text(&reply, "e"));
}

TEST(calling, a_cancel_ends_the_wait_and_a_handler_can_tell_who_still_waits)
{
	g_autoptr(GAsyncQueue) queue = g_async_queue_new();
	struct shmbus_caller *caller = open_caller(open_bus());
	struct shmbus_request *request;

	shmbus_caller_cancel(caller);
	must_fail(call_text(caller, "x", OPTIONS(.order = "k"), NULL), ECANCELED, "cancelled");
	serve(open_bus(), (struct shmbus_service){ .handle = keep, .context = queue });
	must_succeed(shmbus_leader_watch(inspect_bus(), "s", &(struct shmbus_leader){}, PATIENCE));
	must_succeed(shmbus_call_async(caller, "last", 4, NULL, NULL));
	request = g_async_queue_pop(queue);
	must(shmbus_time_left(request) > 0 && shmbus_time_left(request) <= 5 * SECOND);
	shmbus_caller_close(disown(caller));
	must(shmbus_time_left(request) == 0);
	echo(NULL, request);
}

struct attempts {
	atomic_uint count;
	int64_t times[8];
	char keys[8][SHMBUS_KEY_SIZE];
};

/* The request is the attempt that is to succeed. */
static void succeed_late(void *context, struct shmbus_request *request)
{
	struct attempts *attempts = context;

	attempts->times[request->attempt] = now();
	g_strlcpy(attempts->keys[request->attempt], request->key ? request->key : "",
		  SHMBUS_KEY_SIZE);
	attempts->count++;
	if (*(const char *)request->data == '!')
		shmbus_respond_error(request, -EDOM, "no such sum");
	else if (request->attempt < (unsigned)(*(const char *)request->data - '0'))
		shmbus_respond_error(request, -EAGAIN, "busy");
	else
		echo(NULL, request);
}

TEST(calling, transient_errors_are_retried_with_backoff_and_one_key)
{
	static struct attempts attempts;
	struct shmbus_caller *caller = open_caller(open_bus());
	struct shmbus_reply reply;
	char key[SHMBUS_KEY_SIZE];

	serve(open_bus(), (struct shmbus_service){ .handle = succeed_late, .context = &attempts });
	must(shmbus_key_make(key) == 0 && g_uuid_string_is_valid(key));
	must_succeed(call_text(caller, "3", OPTIONS(.key = key), NULL));
	must(attempts.times[2] - attempts.times[1] >= 200 * MILLISECOND);
	must(attempts.times[3] - attempts.times[2] >= 400 * MILLISECOND);
	must(strcmp(attempts.keys[1], key) == 0 && strcmp(attempts.keys[3], key) == 0);
	must_fail(call_text(caller, "4", OPTIONS(.backoff_ns = 1), &reply), EREMOTEIO, "busy");
	must(attempts.count == 6 && reply.status == -EAGAIN && !reply.may_have_run);
	must_succeed(call_text(caller, "7", OPTIONS(.backoff_ns = 1, .attempts = 7), NULL));
	attempts.count = 0;
	must_fail(call_text(caller, "2", OPTIONS(.backoff_ns = 2 * PATIENCE), NULL), EREMOTEIO,
		  "busy");
	must_fail(call_text(caller, "!", OPTIONS(), &reply), EREMOTEIO, "no such sum");
	must(attempts.count == 2 && reply.status == -EDOM && is_text(&reply, "no such sum"));
}

static struct shmbus *serving_bus;

static void push_and_echo(void *context, struct shmbus_request *request)
{
	must_succeed(shmbus_send(serving_bus, request->client, "pushed", 6, 0));
	echo(context, request);
}

static void note_gone(void *queue, uint64_t client)
{
	g_async_queue_push(queue, GSIZE_TO_POINTER(client));
}

static void call_and_await_push(void *)
{
	struct shmbus *bus = open_bus();

	must_succeed(call_text(open_caller(bus), "hello", OPTIONS(), NULL));
	must(expect_event(bus, SHMBUS_EVENT_DIRECT).message.size == 6);
	say((int64_t)shmbus_client_id(bus));
	stay();
}

TEST(calling, the_instance_pushes_to_a_caller_and_learns_when_it_is_gone)
{
	g_autoptr(GAsyncQueue) gone = g_async_queue_new();
	struct child *child = spawn(call_and_await_push, NULL);
	struct shmbus *bus = open_bus();
	struct shmbus_caller *one = open_caller(bus), *two = open_caller(bus);
	uint64_t id;

	serving_bus = open_bus();
	serve(serving_bus, (struct shmbus_service){
				   .handle = push_and_echo, .gone = note_gone, .context = gone });
	id = (uint64_t)hear(child);
	must(call_text(one, "1", OPTIONS(), NULL) == 0 &&
	     call_text(two, "2", OPTIONS(), NULL) == 0);
	shmbus_caller_close(disown(one));
	kill_child(child);
	must(GPOINTER_TO_SIZE(g_async_queue_pop(gone)) == id);
	must(!g_async_queue_try_pop(gone));
	shmbus_caller_close(disown(two));
	must(GPOINTER_TO_SIZE(g_async_queue_pop(gone)) == shmbus_client_id(bus));
}

static void answer_hugely(void *data, struct shmbus_request *request)
{
	shmbus_respond(request, data, *(const size_t *)request->data);
}

TEST(calling, a_caller_that_does_not_read_delays_no_other)
{
	g_autofree char *data = g_malloc0(SHMBUS_MESSAGE_MAX);
	struct shmbus_call_options options = { .size = sizeof(options), .timeout_ns = PATIENCE };
	struct shmbus *bus = open_bus();
	struct shmbus_caller *idle = open_caller(bus), *other = open_caller(open_bus());
	struct shmbus_server *server = serve(
		open_bus(),
		(struct shmbus_service){ .handle = answer_hugely, .context = data, .workers = 1 });
	size_t size = SHMBUS_MESSAGE_MAX + 1;

	must_fail(shmbus_call(other, &size, sizeof(size), &options, NULL), EREMOTEIO,
		  "reply is larger");
	size = 9 * MIB;
	for (int i = 0; i < 5; i++)
		must_succeed(shmbus_call_async(idle, &size, sizeof(size), &options, NULL));
	must_succeed(shmbus_call(other, &size, sizeof(size), &options, NULL));
	for (int i = 0; i < 5; i++)
		must(expect_event(bus, SHMBUS_EVENT_REPLY).reply->size == size);
	shmbus_server_close(disown(server));
}

TEST(calling, mistakes_are_named)
{
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	g_autofree char *long_key = g_strnfill(SHMBUS_NAME_MAX + 1, 'k');
	struct shmbus_server *server;

	must_fail(call_text(caller, "", OPTIONS(.key = ""), NULL), EINVAL, "key is empty");
	must_fail(call_text(caller, "", OPTIONS(.order = long_key), NULL), ENAMETOOLONG,
		  "order key");
	must_fail(call_text(caller, "", OPTIONS(.timeout_ns = SHMBUS_FOREVER), NULL), EINVAL,
		  "at most a day");
	must_fail(call_text(caller, "", OPTIONS(.flags = 8), NULL), EINVAL, "flags");
	must_fail(shmbus_serve(bus, "s", NULL, &server), EINVAL, "handler");
	must_fail(shmbus_caller_open(inspect_bus(), "s", &caller), EROFS, "look only");
}

/* A digit is the format to answer in, and the answer is the request's own format. */
static void answer_in_format(void *, struct shmbus_request *request)
{
	char wanted = *(const char *)request->data, got = (char)('0' + request->format);

	if (wanted == 'e')
		shmbus_respond_error(request, 1, "refused");
	else if (wanted == 'r' && request->attempt == 1)
		shmbus_respond_error(request, -EAGAIN, "not yet");
	else if (wanted == 'r')
		shmbus_respond(request, &got, 1);
	else
		shmbus_respond_as(request, wanted - '0', &got, 1);
}

TEST(calling, a_request_and_its_reply_each_have_a_format)
{
	static const char *const digits[] = { "0", "1", "2" };
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	struct shmbus_event event;
	struct shmbus_reply reply;

	/* Before there is a leader, so that the format must be kept with the call. */
	start_call(caller, "2", OPTIONS(.format = SHMBUS_CLONE));
	serve(open_bus(), (struct shmbus_service){ .handle = answer_in_format });
	event = expect_reply(bus, "2", 0);
	must(event.reply->format == SHMBUS_CLONE);
	for (uint32_t sent = SHMBUS_PLAIN; sent <= SHMBUS_CLONE; sent++) {
		for (uint32_t wanted = SHMBUS_PLAIN; wanted <= SHMBUS_CLONE; wanted++) {
			must_succeed(
				call_text(caller, digits[wanted], OPTIONS(.format = sent), &reply));
			must(reply.format == wanted && is_text(&reply, digits[sent]));
		}
	}
	must(call_text(caller, "e", OPTIONS(.format = SHMBUS_CLONE), &reply) == -EREMOTEIO);
	must(reply.format == SHMBUS_PLAIN);
	must_succeed(
		call_text(caller, "r", OPTIONS(.format = SHMBUS_BINARY, .backoff_ns = 1), &reply));
	must(reply.format == SHMBUS_PLAIN && is_text(&reply, "1"));

	must_fail(call_text(caller, "0", OPTIONS(.format = 3), NULL), EINVAL, "no format 3");
	must_fail(call_text(caller, "3", OPTIONS(), &reply), EREMOTEIO, "unknown format");
	must(reply.status == -EINVAL);
}
