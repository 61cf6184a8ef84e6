/* The fragments of calls.md and database.md. */
#include "service.h"
#include "test.h"

#include <shmbus/sqlite.h>

SUITE(calls);

static struct shmbus_server *server;
static int openings, closings;

static int open_index(void *, const struct shmbus_grant *grant)
{
	must(grant->token);
	openings++;
	return 0;
}

static void search(void *context, struct shmbus_request *request)
{
	must(openings == closings + 1);
	echo(context, request);
}

static void close_index(void *)
{
	closings++;
}

TEST(calls, serving_and_calling)
{
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller;

#include "calls.calls.inc"
	must(is_text(&reply, "needle"));
	shmbus_caller_close(caller);
	shmbus_server_close(server);
	must(openings == 1 && closings == 1);
}

static void *call_and_withdraw(void *bus)
{
	struct shmbus_caller *caller;
	struct shmbus_reply reply;

	must_succeed(shmbus_caller_open(bus, "index", &caller));
	must(call_text(caller, "needle", OPTIONS(), &reply) == 0 && is_text(&reply, "needle"));
	shmbus_caller_close(caller);
	shmbus_server_withdraw(server);
	return NULL;
}

static void serve_by_events(struct shmbus *bus)
{
#include "calls.serving-by-events.inc"
}

TEST(calls, serving_by_events)
{
	GThread *caller = g_thread_new(NULL, call_and_withdraw, open_bus());

	serve_by_events(open_bus());
	g_thread_join(caller);
	must(openings == 1 && closings == 1);
}

static void pay_invoice(struct shmbus *bus, bool is_repeat)
{
	struct shmbus_db *db;

#include "database.database.inc"
	must(outcome.result_count == 1 && outcome.results->changes == 1);
	must(outcome.repeated == is_repeat);
	shmbus_db_close(db);
}

TEST(calls, the_database)
{
	struct shmbus_statement create = { .sql = "CREATE TABLE account(name, balance);"
						  "INSERT INTO account VALUES ('ada', 10)" },
				balance = { .sql = "SELECT balance FROM account" };
	struct shmbus_outcome outcome;
	struct shmbus_db *db;

	must_succeed(shmbus_db_open(open_bus(), "bank.db", NULL, &db));
	must_succeed(shmbus_db_execute(db, &create, 1, patiently(&OPTIONS()), NULL));
	pay_invoice(open_bus(), false);
	pay_invoice(open_bus(), true);
	must_succeed(shmbus_db_query(db, &balance, 1, patiently(&OPTIONS()), &outcome));
	must(outcome.results->values->integer == 15);
	shmbus_db_close(db);
}
