/* A server: a thread that campaigns for a name, and serves each term that it wins. */
#include "service/server.h"

#include "os/thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

/* A term that ends sooner than this is followed by a pause for the rest. It doubles each time. */
#define SHORT_TERM_MIN (20 * MILLISECOND)
#define SHORT_TERM_MAX (2 * SECOND)

static int open_service(struct shmbus_server *server, const struct shmbus_grant *grant)
{
	const char *text;
	char reason[128];
	int rc;

	membership_set_role(&server->member, ROLE_OPENING);
	error_set_literal("");
	rc = server->service.open ? server->service.open(server->service.context, grant) : 0;
	text = *shmbus_last_error() ? shmbus_last_error()
				    : strerror_r(abs(rc), reason, sizeof(reason));
	failure_write(server->member.entry, rc ? text : "");
	return rc;
}

static void serve_one_term(struct shmbus_server *server, const struct shmbus_grant *grant)
{
	if (open_service(server, grant) == 0) {
		membership_set_role(&server->member, ROLE_SERVING);
		term_serve(&server->lock, &server->member, &server->service);
	}
	membership_set_role(&server->member, ROLE_CANDIDATE);
	lock_release(&server->lock);
}

static bool must_end(struct shmbus_server *server)
{
	return load32(&server->closing) || load32(&server->lock.handle.bus->status) != BUS_OPEN;
}

static void pause_until(struct shmbus_server *server, int64_t until)
{
	/* The cancel is taken first, so that one which stands for a close is never missed. */
	while (handle_take_cancel(&server->lock.handle), !must_end(server) && clock_now() < until)
		futex_sleep((struct watch){ &server->lock.handle.interrupts, 0 }, until);
}

static int campaign_until_closed(struct shmbus_server *server)
{
	int64_t short_term = SHORT_TERM_MIN;

	while (!must_end(server)) {
		struct shmbus_grant grant;
		int rc = lock_acquire(&server->lock, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, &grant);
		int64_t began = clock_now();

		if (rc == 0)
			serve_one_term(server, &grant);
		if (rc == -ECANCELED || clock_now() - began >= short_term) {
			short_term = SHORT_TERM_MIN;
			pause_until(server, 0);
		} else {
			pause_until(server, began + short_term);
			short_term = MIN(2 * short_term, SHORT_TERM_MAX);
		}
	}
	if (server->hooks)
		server->hooks->finish(server);
	return 0;
}

static void *run(void *argument)
{
	struct shmbus_server *server = argument;

	prctl(PR_SET_NAME, "shmbus-server");
	(void)HANDLE_CALL(server, 0, campaign_until_closed(server));
	return NULL;
}

static bool detach(struct handle *handle, bool closing)
{
	struct shmbus_server *server = (struct shmbus_server *)handle;

	if (server->hooks)
		server->hooks->detach(server);
	membership_end(&server->member);
	return lock_detach(handle, closing);
}

static int join(struct shmbus_server *server, const char *name)
{
	int rc = membership_begin(&server->member, server->lock.view.self, name);

	if (rc == 0)
		membership_set_role(&server->member, ROLE_CANDIDATE);
	return rc;
}

static int read_service(const struct shmbus_service *given, struct shmbus_service *service)
{
	int rc = options_copy(service, sizeof(*service), given);

	if (rc < 0)
		return rc;
	if (!service->handle)
		return fail_null("the service's handler");
	if (service->workers > WORKERS_MAX || service->reserved)
		return fail(-EINVAL, "a service has at most %d workers, and nothing in .reserved",
			    WORKERS_MAX);
	if (!service->workers)
		service->workers = WORKERS_DEFAULT;
	return 0;
}

static int start(struct shmbus_server *server)
{
	errno = thread_start(&server->thread, run, server);
	server->has_thread = !errno;
	return errno ? fail_errno("cannot start the server's thread") : 0;
}

int server_open(struct shmbus *bus, const char *name, const struct shmbus_service *given,
		const struct server_hooks *hooks, void *argument, struct shmbus_server **opened)
{
	struct shmbus_service service;
	struct shmbus_server *server;
	struct shmbus_lock *lock;
	int rc;

	if (!opened)
		return fail_null("the place for the server");
	*opened = NULL;
	rc = read_service(given, &service);
	if (rc == 0)
		rc = lock_open(bus, name, hooks ? hooks->size : sizeof(*server), detach, &lock);
	if (rc != 0)
		return rc;
	server = (struct shmbus_server *)lock;
	server->service = service;
	server->hooks = hooks;
	/* Before the thread starts, since its callbacks may look there. */
	*opened = server;
	rc = HANDLE_CALL(server, 0, join(server, name));
	if (rc == 0 && hooks)
		rc = hooks->prepare(server, argument);
	if (rc == 0)
		rc = start(server);
	if (rc < 0) {
		shmbus_server_close(server);
		*opened = NULL;
	}
	return rc;
}

int shmbus_serve(struct shmbus *bus, const char *name, const struct shmbus_service *service,
		 struct shmbus_server **server)
{
	return server_open(bus, name, service, NULL, NULL, server);
}

void shmbus_server_withdraw(struct shmbus_server *server)
{
	if (!server)
		return;
	store32(&server->closing, true);
	handle_cancel(&server->lock.handle);
}

void shmbus_server_close(struct shmbus_server *server)
{
	if (!server)
		return;
	if (server->has_thread && load32(&server->lock.handle.bus->status) != BUS_FORKED) {
		shmbus_server_withdraw(server);
		if (server->hooks)
			server->hooks->abandon(server);
		pthread_join(server->thread, NULL);
	}
	shmbus_lock_close(&server->lock);
}

void shmbus_server_resign(struct shmbus_server *server)
{
	handle_cancel((struct handle *)server);
}
