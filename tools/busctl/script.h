/*
 * Gathering lines of SQL into transactions. One ends with the first line that leaves no statement
 * and no BEGIN open.
 */
#ifndef BUSCTL_SCRIPT_H
#define BUSCTL_SCRIPT_H

#include <glib.h>

/* Zeroed means empty. */
struct script {
	GString *text;
	/* Where the open statement starts, and its first words in lower case. */
	size_t start;
	char words[32];
	/* What ends the open string, name or comment, with '*' for a block comment; or 0. */
	char closer;
	bool has_statement;
	bool in_transaction;
};

/* True if script->text is then one whole transaction, which the next line replaces. */
bool script_add_line(struct script *script, const char *line, size_t size);

/* Whether text is left over that no line has ended. */
bool script_is_open(const struct script *script);

void script_free(struct script *script);

#endif
