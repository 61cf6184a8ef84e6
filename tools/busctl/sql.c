#include "call_options.h"
#include "input.h"
#include "output.h"
#include "rows.h"
#include "script.h"

#include <errno.h>
#include <unistd.h>

#define NEVER_HAPPENED_STATUS 1

enum {
	OPTION_HEADER = OPTION_FIRST_OWN,
	OPTION_QUERY,
	OPTION_LOOKUP,
	OPTION_SETUP,
	OPTION_NEVER_LEAD
};

struct sql {
	struct shmbus_call_options call;
	struct shmbus_db_options options;
	const char *path;
	const char *text;
	GArray *parameters;
	const char *lookup;
	bool json;
	bool header;
	bool only_reads;
	struct shmbus_db *db;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct sql *sql = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &sql->call;
	else if (key == OPTION_JSON)
		sql->json = true;
	else if (key == OPTION_HEADER)
		sql->header = true;
	else if (key == OPTION_QUERY)
		sql->only_reads = true;
	else if (key == OPTION_LOOKUP)
		sql->lookup = argument;
	else if (key == OPTION_SETUP)
		sql->options.setup = argument;
	else if (key == OPTION_NEVER_LEAD)
		sql->options.flags |= SHMBUS_NEVER_LEAD;
	else if (key == ARGP_KEY_END && sql->lookup && sql->text)
		usage_error(state, "--lookup takes no SQL");
	else if (key == ARGP_KEY_ARG && sql->text)
		g_array_append_vals(sql->parameters,
				    (struct shmbus_value[]){ shmbus_text(argument) }, 1);
	else
		return parse_name(key, argument, state, "FILE",
				  sql->path ? &sql->text : &sql->path);
	return 0;
}

static const struct argp_option flags[] = {
	{ "json", OPTION_JSON, NULL, 0, "Print a JSON object for each row", 0 },
	{ "header", OPTION_HEADER, NULL, 0, "Print the columns' names first", 0 },
	{ "query", OPTION_QUERY, NULL, 0, "Only read, and wait for no write", 0 },
	{ "lookup", OPTION_LOOKUP, "OPERATION", 0,
	  "Print its stored rows; exit 1 if it has not happened", 0 },
	{ "setup", OPTION_SETUP, "SQL", 0, "As leader, run this on each new connection", 0 },
	{ "never-lead", OPTION_NEVER_LEAD, NULL, 0, "Only call another process", 0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "FILE [SQL [PARAMETER...]]",
	.doc = "Run SQL as one transaction, exactly once, through FILE's leader, and become that "
	       "if "
	       "there is none. Each PARAMETER is bound as text. Without SQL, run the statements of "
	       "stdin as they come, and stay a candidate until it ends.",
	.children = call_options,
};

static int report(const struct sql *sql, int rc, const struct shmbus_outcome *outcome)
{
	int status;

	for (size_t i = 0; i < outcome->result_count; i++)
		rows_print(&outcome->results[i], sql->json, sql->header);
	if (rc == -ENOENT && sql->lookup)
		return complain(NEVER_HAPPENED_STATUS, "%s", shmbus_last_error());
	status = rc == -EREMOTEIO ? complain(EX_DATAERR, "%s", shmbus_last_error()) : conclude(rc);
	if (rc == -ETIMEDOUT && outcome->key && !sql->call.key && !sql->lookup)
		complain(status, "to repeat it safely, add --key %s", outcome->key);
	return status;
}

static int run(const struct sql *sql, const char *text, const char *key)
{
	/* So that a repeat is the same request, whether it comes as an argument or as lines. */
	g_autofree char *trimmed = g_strstrip(g_strdup(text ? text : ""));
	struct shmbus_statement statement = { trimmed, (struct shmbus_value *)sql->parameters->data,
					      sql->parameters->len };
	struct shmbus_call_options options = sql->call;
	struct shmbus_outcome outcome;
	int rc;

	options.key = key;
	if (sql->lookup)
		rc = shmbus_db_lookup(sql->db, sql->lookup, &options, &outcome);
	else
		rc = (sql->only_reads ? shmbus_db_query : shmbus_db_execute)(sql->db, &statement, 1,
									     &options, &outcome);
	return report(sql, rc, &outcome);
}

/* The first has the key as it was given, so that one statement is the same here as in SQL. */
static int run_numbered(const struct sql *sql, const GString *text, size_t number)
{
	g_autofree char *key = sql->call.key && number > 1
				       ? g_strdup_printf("%s#%zu", sql->call.key, number)
				       : g_strdup(sql->call.key);
	int status = strlen(text->str) == text->len
			     ? run(sql, text->str, key)
			     : complain(EX_DATAERR, "the SQL has a NUL byte in it");

	return status != EX_OK ? status : output_flush();
}

static int run_input(const struct sql *sql)
{
	struct input input = { .limit = SHMBUS_MESSAGE_MAX, .limit_text = "16 MiB" };
	bool forgives = isatty(STDIN_FILENO);
	struct script script = {};
	struct shmbus_payload line;
	size_t count = 0, first_line = 1;
	int status = EX_OK;

	while ((status == EX_OK || forgives) && input_line(&input, &line)) {
		if (!script_is_open(&script))
			first_line = input.line;
		/* One that is too long is sent as it is, to be refused. */
		if (script_add_line(&script, line.data, line.size) ||
		    script.text->len > SHMBUS_MESSAGE_MAX)
			status = run_numbered(sql, script.text, ++count);
	}
	if (status == EX_OK && !input.status && script.text && script_is_open(&script))
		status = run_numbered(sql, script.text, ++count);
	if (status != EX_OK && !forgives)
		complain(status, "stopped at line %zu; the lines before it were committed",
			 first_line);
	script_free(&script);
	input_free(&input);
	return status != EX_OK ? status : input.status;
}

int command_sql(int argc, char **argv)
{
	g_autoptr(GArray) parameters = g_array_new(false, false, sizeof(struct shmbus_value));
	struct sql sql = { .call.size = sizeof(sql.call),
			   .options.size = sizeof(sql.options),
			   .parameters = parameters };
	struct shmbus *bus;
	int status;

	parse_arguments(&parser, argc, argv, 0, &sql);
	status = conclude(open_bus(0, &bus));
	if (status == EX_OK)
		status = conclude(shmbus_db_open(bus, sql.path, &sql.options, &sql.db));
	if (status == EX_OK)
		status = sql.text || sql.lookup ? run(&sql, sql.text, sql.call.key)
						: run_input(&sql);
	shmbus_db_close(sql.db);
	shmbus_close(bus);
	return status;
}
