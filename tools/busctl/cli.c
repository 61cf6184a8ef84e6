#include "cli.h"

#include "text.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { OPTION_BUS = 0x200, OPTION_BUS_MODE, OPTION_BUS_GROUP, OPTION_LABEL };

const char *bus_name;
const char *bus_label;
static struct shmbus_options creation = { .size = sizeof(creation) };

static void say(const char *format, va_list arguments)
{
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	g_autofree char *escaped = text_escape(message, strlen(message));

	fflush(stdout);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, escaped);
}

int complain(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	return status;
}

void usage_error(struct argp_state *state, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	argp_state_help(state, stderr, ARGP_HELP_SEE);
	exit(EX_USAGE);
}

static int status_for(int rc)
{
	switch (-rc) {
	case EINVAL:
	case ENAMETOOLONG:
	case EISDIR:
		return EX_USAGE;
	case EMSGSIZE:
	case EUCLEAN:
	case EPROTO:
	case EEXIST:
	case EMLINK:
		return EX_DATAERR;
	case ENOENT:
		return EX_NOINPUT;
	case ESTALE:
	case ESRCH:
	case ECONNRESET:
		return EX_UNAVAILABLE;
	case EREMOTEIO:
		return EX_SOFTWARE;
	case EIO:
		return EX_IOERR;
	case ENOSPC:
	case ENFILE:
	case EDQUOT:
		return EX_CANTCREAT;
	case EAGAIN:
	case ETIMEDOUT:
	case EBUSY:
	case ENOLCK:
		return EX_TEMPFAIL;
	case EACCES:
	case EPERM:
		return EX_NOPERM;
	default:
		return EX_OSERR;
	}
}

int conclude(int rc)
{
	return rc < 0 ? complain(status_for(rc), "%s", shmbus_last_error()) : EX_OK;
}

int conclude_look(int rc)
{
	return rc == -ENOENT ? complain(EX_OK, "%s", shmbus_last_error()) : conclude(rc);
}

int status_of_command(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int64_t parse_seconds(struct argp_state *state, const char *text)
{
	char *end;
	double ns = g_ascii_strtod(text, &end) * (double)NS_PER_SECOND;

	if (end == text || *end || !(ns >= 0))
		usage_error(state, "\"%s\" is not a number of seconds, such as 5 or 0.25", text);
	return ns >= (double)SHMBUS_FOREVER ? SHMBUS_FOREVER : (int64_t)ceil(ns);
}

uint64_t parse_number(struct argp_state *state, const char *text, unsigned base, uint64_t max)
{
	guint64 number;

	/* GLib skips a leading vertical tab, and then takes a sign. */
	if (g_ascii_isdigit(*text) && g_ascii_string_to_unsigned(text, base, 0, max, &number, NULL))
		return number;
	if (base == 8)
		usage_error(state, "\"%s\" is not an octal number up to %#" PRIo64, text, max);
	usage_error(state, "\"%s\" is not a whole number from 0 to %" PRIu64, text, max);
}

error_t parse_name(int key, char *argument, struct argp_state *state, const char *what,
		   const char **name)
{
	if (key == ARGP_KEY_NO_ARGS)
		usage_error(state, "%s is missing", what);
	if (key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	if (*name)
		usage_error(state, "\"%s\" is one argument too many; quote text that has spaces",
			    argument);
	*name = argument;
	return 0;
}

error_t parse_no_names(int key, char *argument, struct argp_state *state)
{
	if (key == ARGP_KEY_ARG)
		usage_error(state, "\"%s\" is not expected here; a bus is chosen with --bus",
			    argument);
	return ARGP_ERR_UNKNOWN;
}

static error_t parse_bus_option(int key, char *argument, struct argp_state *state)
{
	const struct group *group;

	switch (key) {
	case OPTION_BUS:
		bus_name = argument;
		return 0;
	case OPTION_LABEL:
		bus_label = argument;
		return 0;
	case OPTION_BUS_MODE:
		creation.mode = (uint32_t)parse_number(state, argument, 8, ACCESSPERMS);
		return 0;
	case OPTION_BUS_GROUP:
		group = getgrnam(argument);
		if (!group && !g_ascii_isdigit(*argument))
			usage_error(state, "there is no group \"%s\"", argument);
		creation.group = group ? group->gr_gid
				       : (uint32_t)parse_number(state, argument, 10, UINT32_MAX);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option bus_flags[] = {
	{ "bus", OPTION_BUS, "BUS", 0, "A name or a path (default: $SHMBUS, else \"default\")", 0 },
	{ "bus-mode", OPTION_BUS_MODE, "OCTAL", 0, "The permissions of a new bus (0600)", 0 },
	{ "bus-group", OPTION_BUS_GROUP, "GROUP", 0, "The group of a new bus", 0 },
	{ "label", OPTION_LABEL, "TEXT", 0, "What other clients see this one as", 0 },
	{},
};

static const struct argp bus_parser = {
	.options = bus_flags,
	.parser = parse_bus_option,
};

const struct argp_child bus_options[] = { { &bus_parser, 0, "Choosing the bus:", 1 }, {} };

char **repeat_bus_options(void)
{
	GPtrArray *words = g_ptr_array_new();

	if (bus_name)
		g_ptr_array_add(words, g_strconcat("--bus=", bus_name, NULL));
	if (bus_label)
		g_ptr_array_add(words, g_strconcat("--label=", bus_label, NULL));
	if (creation.mode)
		g_ptr_array_add(words, g_strdup_printf("--bus-mode=%o", creation.mode));
	if (creation.group)
		g_ptr_array_add(words, g_strdup_printf("--bus-group=%u", creation.group));
	g_ptr_array_add(words, NULL);
	return (char **)g_ptr_array_free(words, FALSE);
}

void parse_arguments(const struct argp *parser, int argc, char **argv, unsigned flags, void *input)
{
	error_t error = argp_parse(parser, argc, argv, flags, NULL, input);

	if (error)
		exit(complain(EX_OSERR, "cannot read the arguments: %s", strerror(error)));
}

int open_bus(uint32_t flags, struct shmbus **bus)
{
	creation.flags = flags;
	creation.label = bus_label;
	return shmbus_open(bus_name, &creation, bus);
}

void catch_signal(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO }, before;

	if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

void catch_stop_signals(void (*handler)(int, siginfo_t *, void *))
{
	catch_signal(SIGINT, handler);
	catch_signal(SIGTERM, handler);
	catch_signal(SIGHUP, handler);
}
