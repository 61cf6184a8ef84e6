#include "sqlite/guard.h"

#include <sqlite3.h>
#include <string.h>
#include <urcu/compiler.h>

#define OWN_PREFIX "_shmbus"

static int refuse(struct effects *effects, const char *reason)
{
	effects->refusal = reason;
	return SQLITE_DENY;
}

static int check_name(struct effects *effects, const char *name)
{
	if (name && sqlite3_strnicmp(name, OWN_PREFIX, (int)strlen(OWN_PREFIX)) == 0)
		return refuse(effects,
			      "names that start with " OWN_PREFIX " belong to the operation log");
	return SQLITE_OK;
}

static int check_transaction(struct effects *effects, const char *verb)
{
	if (strcmp(verb, "ROLLBACK") == 0)
		return refuse(
			effects,
			"ROLLBACK: a request is one transaction, and this one was not committed");
	effects->nesting = strcmp(verb, "BEGIN") == 0 ? 1 : -1;
	return SQLITE_IGNORE;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
	while (count && sqlite3_stricmp(name, names[count - 1]) != 0)
		count--;
	return count;
}

static int note_function(struct effects *effects, const char *name)
{
	/* Those for dates may be given 'now'. */
	static const char *const changing[] = {
		"changes",  "current_date",  "current_time", "current_timestamp",
		"date",     "datetime",      "julianday",    "last_insert_rowid",
		"random",   "randomblob",    "strftime",     "time",
		"timediff", "total_changes", "unixepoch"
	};

	effects->is_volatile |= is_among(name, changing, CAA_ARRAY_SIZE(changing));
	return SQLITE_OK;
}

/* Dumps and scripts start with these. */
static bool is_in_force(const struct guard *guard, const char *name, const char *argument)
{
	static const char *const on[] = { "1", "on", "true", "yes" }, *const off[] = { "0", "off",
										       "false",
										       "no" };

	if (sqlite3_stricmp(name, "foreign_keys") == 0)
		return is_among(argument, guard->has_foreign_keys ? on : off, CAA_ARRAY_SIZE(on));
	if (sqlite3_stricmp(name, "journal_mode") == 0)
		return sqlite3_stricmp(argument, "wal") == 0;
	if (sqlite3_stricmp(name, "synchronous") == 0)
		return sqlite3_stricmp(argument, "full") == 0;
	/* A caller waits until its deadline anyway. */
	return sqlite3_stricmp(name, "busy_timeout") == 0;
}

static int check_pragma(struct guard *guard, const char *name, const char *argument)
{
	/* Their argument is a question, or goes into the file with the transaction. */
	static const char *const harmless[] = {
		"application_id", "foreign_key_check", "foreign_key_list", "incremental_vacuum",
		"index_info",     "index_list",        "index_xinfo",      "integrity_check",
		"optimize",       "quick_check",       "table_info",       "table_list",
		"table_xinfo",    "user_version",
	};

	guard->effects->is_pragma = true;
	if (!argument || is_among(name, harmless, CAA_ARRAY_SIZE(harmless)))
		return SQLITE_OK;
	if (is_in_force(guard, name, argument))
		return SQLITE_IGNORE;
	return refuse(guard->effects, "this PRAGMA would set one connection of one leader; "
				      "give it as the database's setup SQL");
}

static int check_write(struct effects *effects, const char *table)
{
	if (sqlite3_strnicmp(table, "sqlite_", (int)strlen("sqlite_")) == 0 || !*table)
		effects->written.all = true;
	else
		tables_add(&effects->written, table);
	return check_name(effects, table);
}

int guard_authorize(void *context, int action, const char *first, const char *second,
		    const char *schema, const char *)
{
	struct guard *guard = context;
	struct effects *effects = guard->effects;

	if (!effects)
		return SQLITE_OK;
	switch (action) {
	case SQLITE_INSERT:
		if (schema && strcmp(schema, "temp") == 0)
			return refuse(effects,
				      "a temporary object would be lost when the leader changes");
		return check_write(effects, first);
	case SQLITE_UPDATE:
		/* The first use of a function such as json_each compiles this too. */
		return strcmp(first, "sqlite_master") == 0 ? SQLITE_OK
							   : check_write(effects, first);
	case SQLITE_DELETE:
		return check_write(effects, first);
	case SQLITE_TRANSACTION:
		return check_transaction(effects, first);
	case SQLITE_FUNCTION:
		return note_function(effects, second);
	case SQLITE_PRAGMA:
		return check_pragma(guard, first, second);
	case SQLITE_ATTACH:
	case SQLITE_DETACH:
		return refuse(effects,
			      "another file cannot be attached: it has a leader of its own");
	case SQLITE_CREATE_TABLE:
	case SQLITE_CREATE_VIEW:
	case SQLITE_DROP_TABLE:
		return check_name(effects, first);
	case SQLITE_ALTER_TABLE:
		effects->written.all = true;
		return check_name(effects, second);
	case SQLITE_CREATE_INDEX:
	case SQLITE_CREATE_TRIGGER:
	case SQLITE_SAVEPOINT:
		return check_name(effects, second);
	default:
		return SQLITE_OK;
	}
}
