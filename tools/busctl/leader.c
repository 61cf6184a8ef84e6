#include "cli.h"
#include "output.h"

#include <errno.h>
#include <inttypes.h>

#define NO_LEADER_STATUS 1
/* Looking keeps no bus from being destroyed, so a watch opens it afresh this often. */
#define REOPEN_NS NS_PER_SECOND
#define BUS_POLL_US 50000

enum { OPTION_WATCH = OPTION_FIRST_OWN };

struct question {
	const char *name;
	bool json;
	bool watch;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct question *question = state->input;

	if (key == OPTION_JSON)
		question->json = true;
	else if (key == OPTION_WATCH)
		question->watch = true;
	else
		return parse_name(key, argument, state, "NAME", &question->name);
	return 0;
}

static const struct argp_option flags[] = {
	{ "json", OPTION_JSON, NULL, 0, "Print a JSON object", 0 },
	{ "watch", OPTION_WATCH, NULL, 0, "Go on, and print a line for each change", 0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "NAME",
	.doc = "Print the token, pid and value of the announced leader of NAME. Exit 1 if there is "
	       "none.",
	.children = bus_options,
};

static void print(const struct question *question, const struct shmbus_leader *leader)
{
	json_t *object;

	if (!question->json) {
		g_autofree char *value = text_escape(leader->value, leader->size);

		if (leader->token)
			printf("%" PRIu64 " %d%s%s\n", leader->token, leader->pid,
			       *value ? " " : "", value);
		else
			puts("none");
		return;
	}
	object = json_object();
	text_set(object, "name", question->name, strlen(question->name));
	if (leader->token) {
		json_object_update_new(
			object, json_pack("{so so si}", "token", text_id(leader->token), "client",
					  text_id(leader->client), "pid", leader->pid));
		text_set(object, "value", leader->value, leader->size);
	} else {
		json_object_update_new(
			object, json_pack("{sn sn sn sn}", "token", "client", "pid", "value"));
	}
	output_json(object);
}

/* Update *leader, waiting up to `timeout` for it to change. With no bus there is no leader. */
static int look(const char *name, struct shmbus_leader *leader, int64_t timeout)
{
	struct shmbus *bus;
	int rc = open_bus(SHMBUS_INSPECT, &bus);

	if (rc == -ENOENT) {
		*leader = (struct shmbus_leader){};
		if (timeout)
			g_usleep(BUS_POLL_US);
		return 0;
	}
	if (rc == 0)
		rc = shmbus_leader_watch(bus, name, leader, timeout);
	shmbus_close(bus);
	return rc == -EAGAIN || rc == -ETIMEDOUT ? 0 : rc;
}

static int watch(const struct question *question, struct shmbus_leader *leader)
{
	int rc = 0;

	while (rc == 0) {
		uint64_t token = leader->token, revision = leader->revision;

		print(question, leader);
		if (output_flush() != EX_OK)
			return EX_IOERR;
		while (rc == 0 && leader->token == token && leader->revision == revision)
			rc = look(question->name, leader, REOPEN_NS);
	}
	return conclude(rc);
}

int command_leader(int argc, char **argv)
{
	struct question question = {};
	struct shmbus_leader leader = {};
	int rc;

	parse_arguments(&parser, argc, argv, 0, &question);
	rc = look(question.name, &leader, 0);
	if (rc < 0)
		return conclude(rc);
	if (question.watch)
		return watch(&question, &leader);
	if (!leader.token)
		return complain(NO_LEADER_STATUS, "\"%s\" has no announced leader", question.name);
	print(&question, &leader);
	return EX_OK;
}
