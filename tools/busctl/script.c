#include "script.h"

#include <sqlite3.h>
#include <string.h>

bool script_is_open(const struct script *script)
{
	return script->has_statement || script->in_transaction || script->closer;
}

/* Anything but a letter parts words. */
static void note_character(struct script *script, char character)
{
	size_t length = strlen(script->words);

	if (!g_ascii_isalpha(character))
		character = ' ';
	if (length + 1 < sizeof(script->words) &&
	    (character != ' ' || (length && script->words[length - 1] != ' ')))
		script->words[length] = g_ascii_tolower(character);
}

/* Only SQLite can tell whether a semicolon lies inside a trigger. */
static void meet_semicolon(struct script *script, size_t end)
{
	char *text = script->text->str, following = text[end];
	const char *words = script->words;
	bool is_complete;

	text[end] = '\0';
	is_complete = sqlite3_complete(text + script->start);
	text[end] = following;
	if (!is_complete)
		return;
	if (g_str_has_prefix(words, "begin "))
		script->in_transaction = true;
	else if (g_str_has_prefix(words, "commit ") || g_str_has_prefix(words, "end ") ||
		 (g_str_has_prefix(words, "rollback ") && !strstr(words, " to ")))
		script->in_transaction = false;
	script->start = end;
	script->has_statement = false;
	memset(script->words, 0, sizeof(script->words));
}

/* Returns how many characters it took. */
static size_t scan(struct script *script, size_t at)
{
	const char *text = script->text->str + at;

	if (script->closer) {
		bool ends_comment = script->closer == '*' && text[0] == '*' && text[1] == '/';

		if (ends_comment || (script->closer != '*' && text[0] == script->closer))
			script->closer = 0;
		return 1 + ends_comment;
	}
	note_character(script, text[0]);
	if ((text[0] == '-' && text[1] == '-') || (text[0] == '/' && text[1] == '*')) {
		script->closer = text[0] == '-' ? '\n' : '*';
		return 2;
	}
	script->has_statement |= !g_ascii_isspace(text[0]);
	if (text[0] == ';')
		meet_semicolon(script, at + 1);
	else if (text[0] && strchr("'\"`[", text[0]))
		script->closer = (char)(text[0] == '[' ? ']' : text[0]);
	return 1;
}

bool script_add_line(struct script *script, const char *line, size_t size)
{
	size_t at;

	if (!script->text)
		script->text = g_string_new("");
	if (!script_is_open(script)) {
		g_string_truncate(script->text, 0);
		script->start = 0;
	}
	at = script->text->len;
	g_string_append_c(g_string_append_len(script->text, line, (gssize)size), '\n');
	while (at < script->text->len)
		at += scan(script, at);
	return !script_is_open(script) && script->start;
}

void script_free(struct script *script)
{
	if (script->text)
		g_string_free(script->text, true);
}
