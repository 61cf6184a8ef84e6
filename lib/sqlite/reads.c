/* It goes by the compiled program, since the authorizer is not told of a table that is only joined
 * USING a column. */
#include "sqlite/reads.h"

enum { EXPLAIN_OPCODE = 1, EXPLAIN_P2 = 3 };
#define SCHEMA_ROOT_PAGE 1

static void add_by_root_page(struct connection *connection, int page, struct tables *tables)
{
	sqlite3_stmt *statement;
	const char *name = NULL;

	/* Changes to these tables are not told of. */
	if (connection_own(connection,
			   "SELECT tbl_name FROM sqlite_master WHERE rootpage = ?"
			   " AND tbl_name NOT GLOB 'sqlite_*' AND tbl_name NOT GLOB '_shmbus*'",
			   &statement) != 0) {
		tables->all = true;
		return;
	}
	sqlite3_bind_int(statement, 1, page);
	if (sqlite3_step(statement) == SQLITE_ROW)
		name = (const char *)sqlite3_column_text(statement, 0);
	if (name)
		tables_add(tables, name);
	else
		tables->all = true;
	sqlite3_reset(statement);
}

static void explain(struct connection *connection, struct prepared *prepared)
{
	char *sql = sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(prepared->statement));
	sqlite3_stmt *program = NULL;
	int step = sql ? sqlite3_prepare_v2(connection->sqlite, sql, -1, &program, NULL)
		       : SQLITE_NOMEM;

	tables_clear(&prepared->read);
	while (program && (step = sqlite3_step(program)) == SQLITE_ROW) {
		const char *opcode = (const char *)sqlite3_column_text(program, EXPLAIN_OPCODE);
		int page = sqlite3_column_int(program, EXPLAIN_P2);

		/* A virtual table can read anything. A change to the schema drops every result. */
		if (!opcode || strcmp(opcode, "VOpen") == 0)
			prepared->read.all = true;
		else if ((strcmp(opcode, "OpenRead") == 0 || strcmp(opcode, "ReopenIdx") == 0) &&
			 page != SCHEMA_ROOT_PAGE)
			add_by_root_page(connection, page, &prepared->read);
	}
	prepared->read.all |= step != SQLITE_DONE;
	sqlite3_finalize(program);
	sqlite3_free(sql);
}

void reads_add(struct connection *connection, struct prepared *prepared, struct tables *tables)
{
	int compilation =
		1 + sqlite3_stmt_status(prepared->statement, SQLITE_STMTSTATUS_REPREPARE, false);

	if (prepared->effects.is_pragma || prepared->effects.is_volatile) {
		tables->all = true;
		return;
	}
	if (prepared->explained != compilation)
		explain(connection, prepared);
	prepared->explained = compilation;
	tables_merge(tables, &prepared->read);
}
