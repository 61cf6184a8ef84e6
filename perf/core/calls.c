/* An echo, called from another process, beside the same over a Unix socket. */
#include "benchmark.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SECONDS 0.3

struct exchange {
	const struct benchmark *benchmark;
	struct shmbus_call_options options;
	struct shmbus *bus;
	struct shmbus_caller *caller;
	int sockets[2];
	/* The request's first word counts up, and each reply must have the next. */
	uint64_t *request;
	uint64_t *reply;
	uint64_t answered;
};

static void echo(void *, struct shmbus_request *request)
{
	must(shmbus_respond(request, request->data, request->size));
}

static void serve_bus(void *, unsigned)
{
	struct shmbus_service service = { .size = sizeof(service), .handle = echo };
	struct shmbus_server *server;

	must(shmbus_serve(open_scratch_bus(), "echo", &service, &server));
	pause();
}

static void check_reply(struct exchange *exchange, const void *data, size_t size)
{
	require(size == exchange->benchmark->size &&
			*(const uint64_t *)data == ++exchange->answered,
		"a reply is wrong");
}

static void call_and_wait(void *context)
{
	struct exchange *exchange = context;
	struct shmbus_reply reply;

	++*exchange->request;
	must(shmbus_call(exchange->caller, exchange->request, exchange->benchmark->size,
			 &exchange->options, &reply));
	check_reply(exchange, reply.data, reply.size);
}

static void call_in_window(void *context)
{
	struct exchange *exchange = context;
	struct shmbus_event event;

	while (*exchange->request < exchange->answered + exchange->benchmark->count) {
		++*exchange->request;
		must(shmbus_call_async(exchange->caller, exchange->request,
				       exchange->benchmark->size, &exchange->options, NULL));
	}
	must(shmbus_next_event(exchange->bus, &event, SHMBUS_FOREVER));
	must(event.error);
	check_reply(exchange, event.reply->data, event.reply->size);
}

static double time_bus(struct exchange *exchange)
{
	pid_t server = spawn(1, serve_bus, NULL);
	double ns;

	exchange->bus = open_scratch_bus();
	must(shmbus_caller_open(exchange->bus, "echo", &exchange->caller));
	call_and_wait(exchange);
	ns = time_steps(exchange->benchmark->count > 1 ? call_in_window : call_and_wait, exchange,
			SECONDS);
	shmbus_caller_close(exchange->caller);
	shmbus_close(exchange->bus);
	dismiss(server);
	return ns;
}

static void serve_socket(void *context, unsigned number)
{
	struct exchange *exchange = context;
	size_t size = exchange->benchmark->size;

	while (recv(exchange->sockets[number], exchange->reply, size, MSG_WAITALL) > 0)
		send(exchange->sockets[number], exchange->reply, size, 0);
}

static void call_socket(void *context)
{
	struct exchange *exchange = context;
	size_t size = exchange->benchmark->size;

	while (*exchange->request < exchange->answered + exchange->benchmark->count) {
		++*exchange->request;
		send(exchange->sockets[0], exchange->request, size, 0);
	}
	check_reply(exchange, exchange->reply,
		    (size_t)recv(exchange->sockets[0], exchange->reply, size, MSG_WAITALL));
}

static double time_socket(struct exchange *exchange)
{
	pid_t server;
	double ns;

	require(socketpair(AF_UNIX, SOCK_STREAM, 0, exchange->sockets) == 0,
		"cannot make a socket");
	exchange->answered = *exchange->request;
	server = spawn(1, serve_socket, exchange);
	ns = time_steps(call_socket, exchange, SECONDS);
	dismiss(server);
	close(exchange->sockets[0]);
	close(exchange->sockets[1]);
	return ns;
}

static void compare(const struct benchmark *benchmark, const char *order, struct result *result)
{
	struct exchange exchange = { .benchmark = benchmark,
				     .options = { .size = sizeof(exchange.options),
						  .order = order },
				     .request = calloc(1, benchmark->size),
				     .reply = malloc(benchmark->size) };
	double own;

	require(exchange.request && exchange.reply, "out of memory");
	memset(exchange.request + 1, 'x', benchmark->size - sizeof(*exchange.request));
	own = time_bus(&exchange);
	compare_times(result, own, "socket", time_socket(&exchange));
	free(exchange.request);
	free(exchange.reply);
}

void call_against_socket(const struct benchmark *benchmark, struct result *result)
{
	compare(benchmark, NULL, result);
}

void ordered_call_against_socket(const struct benchmark *benchmark, struct result *result)
{
	compare(benchmark, "key", result);
}
