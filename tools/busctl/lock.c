/* `lock` and `elect`, which differ only in how they come to hold. The flags are flock(1)'s. */
#include "cli.h"
#include "notice.h"
#include "tenure.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>

enum { OPTION_STEAL = OPTION_FIRST_OWN, OPTION_VALUE, OPTION_VERBOSE };

struct claim {
	const char *name;
	unsigned mode;
	bool steal;
	/* What to announce; NULL for `lock`. */
	const char *value;
	int64_t timeout;
	bool no_wait;
	int conflict_status;
	bool verbose;
	bool close;
	bool no_fork;
	char **command;
	char *shell_command[4];
};

static void set_command(struct argp_state *state, char **command)
{
	struct claim *claim = state->input;

	if (claim->command)
		usage_error(state, "-c takes the whole command as one quoted argument");
	claim->command = command;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct claim *claim = state->input;
	char *shell = getenv("SHELL");

	switch (key) {
	case 'n':
		claim->no_wait = true;
		return 0;
	case 'w':
		claim->timeout = parse_seconds(state, argument);
		return 0;
	case 'E':
		claim->conflict_status = (int)parse_number(state, argument, 10, UINT8_MAX);
		return 0;
	case 'o':
		claim->close = true;
		return 0;
	case OPTION_VERBOSE:
		claim->verbose = true;
		return 0;
	case 'c':
		set_command(state, claim->shell_command);
		claim->shell_command[0] = shell && *shell ? shell : "/bin/sh";
		claim->shell_command[1] = "-c";
		claim->shell_command[2] = argument;
		return 0;
	case ARGP_KEY_ARG:
		if (!claim->name)
			break;
		/* The rest is the command's, whatever it looks like. */
		set_command(state, &state->argv[state->next - 1]);
		state->next = state->argc;
		return 0;
	default:
		break;
	}
	return parse_name(key, argument, state, "NAME", &claim->name);
}

static const struct argp_option common_flags[] = {
	{ "nonblock", 'n', NULL, 0, "Fail rather than wait", 0 },
	{ "nb", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0 },
	{ "nonblocking", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0 },
	{ "timeout", 'w', "SECONDS", 0, "Fail after waiting this long", 0 },
	{ "wait", 0, NULL, OPTION_ALIAS, NULL, 0 },
	{ "conflict-exit-code", 'E', "N", 0, "The exit status of either failure (1)", 0 },
	{ "command", 'c', "STRING", 0, "Run STRING through $SHELL", 0 },
	{ "close", 'o', NULL, 0, "If busctl is killed, pass on without waiting for COMMAND", 0 },
	{ "verbose", OPTION_VERBOSE, NULL, 0, "Say how long it waited, or who was in the way", 0 },
	{},
};

static const struct argp common_parser = {
	.options = common_flags,
	.parser = parse,
	.children = bus_options,
};

static error_t parse_own(int key, char *argument, struct argp_state *state)
{
	struct claim *claim = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = claim;
		return 0;
	case 's':
		claim->mode = SHMBUS_SHARED;
		return 0;
	case 'x':
	case 'e':
		claim->mode = SHMBUS_EXCLUSIVE;
		return 0;
	case 'F':
		claim->no_fork = true;
		return 0;
	case 'u':
		usage_error(state, "there is nothing to unlock: a lock ends with its busctl");
	case OPTION_STEAL:
		claim->steal = true;
		return 0;
	case OPTION_VALUE:
		if (strlen(argument) > SHMBUS_VALUE_MAX)
			usage_error(state, "--value is longer than the limit of %d bytes",
				    SHMBUS_VALUE_MAX);
		claim->value = argument;
		return 0;
	case ARGP_KEY_END:
		if (claim->steal && (claim->mode == SHMBUS_SHARED || claim->no_wait))
			usage_error(state, "--steal cannot be combined with --%s",
				    claim->no_wait ? "nonblock" : "shared");
		if (claim->no_fork && claim->close)
			usage_error(state, "--no-fork cannot be combined with --close");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child common[] = { { &common_parser, 0, NULL, 0 }, {} };

#define WHILE_HOLDING                                                                              \
	"\vWithout COMMAND, print the fencing token and hold until a signal. COMMAND gets "        \
	"$SHMBUS_TOKEN and $SHMBUS_PREVIOUS (none, released, died or stolen), and its exit "       \
	"status is busctl's. If the lock is stolen, COMMAND is terminated and busctl exits 75."

static const struct argp_option lock_flags[] = {
	{ "shared", 's', NULL, 0, "Share the lock with other shared holders", 0 },
	{ "exclusive", 'x', NULL, 0, "Hold it alone (the default)", 0 },
	{ NULL, 'e', NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0 },
	{ "steal", OPTION_STEAL, NULL, 0, "Evict its holders and take it at once", 0 },
	{ "no-fork", 'F', NULL, 0, "Become COMMAND; the lock shows as orphaned until it ends", 0 },
	{ "unlock", 'u', NULL, OPTION_HIDDEN, NULL, 0 },
	{},
};

static const struct argp lock_parser = {
	.options = lock_flags,
	.parser = parse_own,
	.args_doc = "NAME [[--] COMMAND...]",
	.doc = "Take the lock NAME, and hold it while COMMAND runs." WHILE_HOLDING,
	.children = common,
};

static const struct argp_option elect_flags[] = {
	{ "value", OPTION_VALUE, "VALUE", 0, "What to announce, such as an address", 0 },
	{},
};

static const struct argp elect_parser = {
	.options = elect_flags,
	.parser = parse_own,
	.args_doc = "NAME [[--] COMMAND...]",
	.doc = "Campaign for NAME. Once elected, announce it and lead while COMMAND "
	       "runs." WHILE_HOLDING,
	.children = common,
};

static int obtain(const struct claim *claim, struct shmbus *bus, struct tenure *tenure)
{
	int64_t timeout = claim->no_wait ? 0 : claim->timeout;
	unsigned flags = claim->mode | (claim->steal ? SHMBUS_STEAL : 0);
	int rc = claim->value ? shmbus_election_open(bus, claim->name, &tenure->election)
			      : shmbus_lock_open(bus, claim->name, &tenure->lock);

	if (rc < 0)
		return rc;
	if (!claim->value)
		return shmbus_lock_acquire(tenure->lock, flags, timeout, &tenure->grant);
	rc = shmbus_campaign(tenure->election, timeout, &tenure->grant);
	return rc < 0 ? rc : shmbus_announce(tenure->election, claim->value, strlen(claim->value));
}

static int hold(const struct claim *claim, struct shmbus *bus, struct tenure *tenure)
{
	gint64 began = g_get_monotonic_time();
	struct notice *notice;
	int rc = claim->command && !claim->close ? shmbus_extend_to_children(bus) : 0;

	if (rc < 0)
		return conclude(rc);
	notice = notice_begin(bus);
	rc = obtain(claim, bus, tenure);
	notice_end(notice);
	/* Silent, like flock(1), or cron would send mail for each run that it skips. */
	if ((rc == -EAGAIN || rc == -ETIMEDOUT) && !claim->verbose)
		return claim->conflict_status;
	if (rc == -EAGAIN || rc == -ETIMEDOUT)
		return complain(claim->conflict_status, "%s", shmbus_last_error());
	if (rc < 0)
		return conclude(rc);
	if (claim->verbose)
		complain(EX_OK, "getting the lock took %.6f seconds",
			 (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
	if (!claim->command)
		return tenure_await_signal(tenure);
	return claim->no_fork ? tenure_exec(tenure, claim->command)
			      : tenure_run(tenure, claim->command);
}

static int run(const struct argp *parser, int argc, char **argv, const char *value)
{
	struct claim claim = { .mode = SHMBUS_EXCLUSIVE,
			       .value = value,
			       .timeout = SHMBUS_FOREVER,
			       .conflict_status = 1 };
	struct tenure tenure = {};
	struct shmbus *bus;
	int status;

	parse_arguments(parser, argc, argv, ARGP_IN_ORDER, &claim);
	status = conclude(open_bus(0, &bus));
	if (status == EX_OK)
		status = hold(&claim, bus, &tenure);
	shmbus_lock_close(tenure.lock);
	shmbus_election_close(tenure.election);
	shmbus_close(bus);
	return status;
}

int command_lock(int argc, char **argv)
{
	return run(&lock_parser, argc, argv, NULL);
}

int command_elect(int argc, char **argv)
{
	return run(&elect_parser, argc, argv, "");
}
