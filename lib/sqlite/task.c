#include "sqlite/task.h"

#include "sqlite/reads.h"

#include <stdlib.h>

struct run {
	struct task *task;
	struct connection *connection;
	/* The parameters that no statement has taken yet. */
	const struct shmbus_value *parameters;
	size_t parameters_left;
	int64_t results;
	int nesting;
	struct tables read;
};

static int malformed(void)
{
	return fail(-EPROTO, "the request is not in the database's format");
}

int task_read(struct task *task)
{
	size_t kind;
	int rc = decode(task->request->data, task->request->size, &task->values);

	if (rc < 0)
		return rc;
	if (!values_number(&task->values, FIELD_KIND, REQUEST_KINDS - 1, &kind))
		return malformed();
	task->kind = kind;
	return 0;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct shmbus_value *value)
{
	switch (value->type) {
	case SHMBUS_INTEGER:
		return sqlite3_bind_int64(statement, index, value->integer);
	case SHMBUS_REAL:
		return sqlite3_bind_double(statement, index, value->real);
	case SHMBUS_TEXT:
		return sqlite3_bind_text(statement, index, value->text, (int)value->size,
					 SQLITE_STATIC);
	case SHMBUS_BLOB:
		return sqlite3_bind_blob(statement, index, value->blob, (int)value->size,
					 SQLITE_STATIC);
	default:
		return sqlite3_bind_null(statement, index);
	}
}

static int bind_parameters(struct run *run, sqlite3_stmt *statement)
{
	int count = sqlite3_bind_parameter_count(statement);

	if ((size_t)count > run->parameters_left)
		return fail(SQLITE_RANGE, "the SQL has more parameters than were given");
	for (int index = 1; index <= count; index++, run->parameters_left--)
		if (bind_value(statement, index, run->parameters++) != SQLITE_OK)
			return connection_failure(run->connection);
	return 0;
}

static void encode_column(struct encoder *reply, sqlite3_stmt *statement, int column)
{
	struct shmbus_value value = { .type = SHMBUS_NULL };
	int type = sqlite3_column_type(statement, column);

	if (type == SQLITE_INTEGER)
		value = (struct shmbus_value){ SHMBUS_INTEGER,
					       .integer = sqlite3_column_int64(statement, column) };
	else if (type == SQLITE_FLOAT)
		value = (struct shmbus_value){ SHMBUS_REAL,
					       .real = sqlite3_column_double(statement, column) };
	else if (type == SQLITE_TEXT)
		value = (struct shmbus_value){ SHMBUS_TEXT,
					       .blob = sqlite3_column_text(statement, column) };
	else if (type == SQLITE_BLOB)
		value = (struct shmbus_value){ SHMBUS_BLOB,
					       .blob = sqlite3_column_blob(statement, column) };
	if (value.type >= SHMBUS_TEXT)
		value.size = (size_t)sqlite3_column_bytes(statement, column);
	if (!value.blob && (value.size || type == SQLITE_TEXT))
		reply->error = -ENOMEM;
	encode(reply, value);
}

static void encode_heading(struct encoder *reply, sqlite3_stmt *statement)
{
	int columns = sqlite3_column_count(statement);

	for (int field = 0; field < RESULT_FIELDS; field++)
		encode_integer(reply, field == FIELD_COLUMNS ? columns : 0);
	for (int column = 0; column < columns; column++) {
		const char *name = sqlite3_column_name(statement, column);

		if (name)
			encode_text(reply, name);
		else
			reply->error = -ENOMEM;
	}
}

static int step_through(struct run *run, struct prepared *prepared)
{
	sqlite3 *sqlite = run->connection->sqlite;
	sqlite3_stmt *statement = prepared->statement;
	struct task *task = run->task;
	size_t start = task->reply.size;
	int64_t rows = 0, changes_before = sqlite3_total_changes64(sqlite);
	int step = sqlite3_step(statement);
	bool changed_rows;

	/* After the first step, which compiles it again if the schema has changed. */
	encode_heading(&task->reply, statement);
	for (; step == SQLITE_ROW && !task->reply.error; step = sqlite3_step(statement), rows++)
		for (int column = 0; column < sqlite3_column_count(statement); column++)
			encode_column(&task->reply, statement, column);
	if (sqlite3_reset(statement) != SQLITE_OK)
		return connection_failure(run->connection);
	changed_rows = sqlite3_total_changes64(sqlite) != changes_before;
	encoder_patch(&task->reply, start, FIELD_ROWS, rows);
	encoder_patch(&task->reply, start, FIELD_CHANGES,
		      changed_rows ? sqlite3_changes64(sqlite) : 0);
	encoder_patch(&task->reply, start, FIELD_ROW_ID, sqlite3_last_insert_rowid(sqlite));
	if (!sqlite3_stmt_readonly(statement)) {
		task->writes = true;
		if (changed_rows || prepared->effects.written.all)
			tables_merge(&task->changed, &prepared->effects.written);
	}
	run->results++;
	return encoder_result(&task->reply, "the results");
}

static int run_statement(struct run *run, struct prepared *prepared)
{
	int rc;

	run->connection->guard.effects = &prepared->effects;
	run->nesting += prepared->effects.nesting;
	if (run->nesting < 0 || run->nesting > 1)
		return fail(SQLITE_ERROR, run->nesting < 0 ? "COMMIT has no BEGIN in its request"
							   : "BEGIN follows another BEGIN");
	if (run->task->kind >= REQUEST_QUERY && !sqlite3_stmt_readonly(prepared->statement))
		return fail(SQLITE_READONLY, "a query cannot write; execute it instead");
	rc = bind_parameters(run, prepared->statement);
	if (rc == 0)
		rc = step_through(run, prepared);
	if (rc == 0 && run->task->kind == REQUEST_QUERY_TO_CACHE)
		reads_add(run->connection, prepared, &run->read);
	return rc;
}

static void encode_reads(struct encoder *reply, struct tables *read)
{
	encode_integer(reply, !read->all);
	for (unsigned i = 0; i < read->count; i++)
		encode_text(reply, read->names[i]);
	tables_clear(read);
}

static int run_script(struct run *run, const struct shmbus_value *script)
{
	const char *sql = script->text, *end = sql + script->size;
	int rc = script->type == SHMBUS_TEXT && strlen(sql) == script->size ? 0 : malformed();

	while (rc == 0 && sql < end) {
		struct prepared *prepared = NULL;

		rc = connection_prepare(run->connection, &sql, end, &prepared);
		if (rc == 0 && prepared->statement)
			rc = run_statement(run, prepared);
	}
	if (rc == 0 && run->parameters_left)
		return fail(SQLITE_RANGE, "more parameters were given than the SQL has");
	return rc;
}

int task_run(struct task *task, struct connection *connection)
{
	const struct values *values = &task->values;
	struct run run = { .task = task, .connection = connection };
	int rc = 0;

	task->reply.size = 0;
	tables_clear(&task->changed);
	for (int field = 0; field < REPLY_FIELDS; field++)
		encode_integer(&task->reply, field == FIELD_VERSION ? FORMAT_VERSION : 0);
	sqlite3_set_last_insert_rowid(connection->sqlite, 0);
	connection->request = task->request;
	for (size_t at = REQUEST_FIELDS, count; rc == 0 && at < values->count; at += 2 + count) {
		if (!values_number(values, at + 1, values->count - at - 2, &count)) {
			rc = malformed();
			break;
		}
		run.parameters = values->items + at + 2;
		run.parameters_left = count;
		rc = run_script(&run, &values->items[at]);
	}
	connection->guard.effects = NULL;
	connection->request = NULL;
	encoder_patch(&task->reply, 0, FIELD_RESULTS, run.results);
	if (task->kind == REQUEST_QUERY_TO_CACHE)
		encode_reads(&task->reply, &run.read);
	if (rc == 0 && run.nesting)
		return fail(SQLITE_ERROR,
			    "BEGIN has no COMMIT in its request, which is one transaction");
	return rc ? rc : encoder_result(&task->reply, "the results");
}

void task_answer(struct task *task, int status, const char *text)
{
	if (status)
		shmbus_respond_error(task->request, status, text);
	else
		shmbus_respond(task->request, task->reply.data, task->reply.size);
	free(task->values.items);
	free(task->reply.data);
	tables_clear(&task->changed);
}
