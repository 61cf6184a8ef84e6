/* Cutting SQL into transactions: none ends where SQLite would say that a statement is still open.
 */
#include "fuzz.h"
#include "script.h"

#include <sqlite3.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	struct script script = {};

	for (char **line = lines; *line; line++)
		if (script_add_line(&script, *line, strlen(*line)))
			require(sqlite3_complete(script.text->str) &&
				strstr(script.text->str, *line));
	script_free(&script);
	return 0;
}
