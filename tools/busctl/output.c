#include "output.h"

#include "cli.h"

#include <errno.h>
#include <stdio_ext.h>
#include <unistd.h>

#define COLUMN_GAP 2

static bool on_terminal;

void output_begin(void)
{
	static char buffer[64 * 1024];

	on_terminal = isatty(STDOUT_FILENO);
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	/* Only the main thread prints, but the library's thread would make stdio lock each call. */
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
}

int output_flush(void)
{
	static int status;

	if (!status && (fflush(stdout) != 0 || ferror(stdout)))
		status = complain(EX_IOERR, "cannot write the output: %s", strerror(errno));
	return status;
}

void output_payload(const char *bytes, size_t size)
{
	if (on_terminal) {
		g_autofree char *escaped = text_escape(bytes, size);

		fputs(escaped, stdout);
	} else {
		fwrite(bytes, 1, size, stdout);
	}
}

void output_json(json_t *object)
{
	/* JSON itself lets the C1 controls through. */
	json_dumpf(object, stdout, JSON_COMPACT | (on_terminal ? JSON_ENSURE_ASCII : 0));
	putchar('\n');
	json_decref(object);
}

static char *cell_text(const json_t *row, const char *key)
{
	const json_t *value = json_object_get(row, key);
	g_autoptr(GBytes) bytes = text_get(row, key);

	if (bytes && g_bytes_get_size(bytes))
		return text_escape(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	if (json_is_integer(value))
		return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	return g_strdup(bytes ? "\"\"" : "-");
}

static size_t screen_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char(text);

		width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
	}
	return width;
}

static void output_table(const json_t *rows, const char *const *columns)
{
	size_t count = g_strv_length((char **)columns);
	g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
	g_autofree size_t *widths = g_new0(size_t, count);

	for (size_t row = 0; row <= json_array_size(rows); row++) {
		for (size_t column = 0; column < count; column++) {
			char *cell = row ? cell_text(json_array_get(rows, row - 1), columns[column])
					 : g_ascii_strup(columns[column], -1);

			widths[column] = MAX(widths[column], screen_width(cell));
			g_ptr_array_add(cells, cell);
		}
	}
	for (size_t i = 0, column = 0; i < cells->len; i++) {
		const char *cell = cells->pdata[i];

		if (columns[column + 1])
			printf("%s%*s", cell,
			       (int)(widths[column] - screen_width(cell)) + COLUMN_GAP, "");
		else
			puts(cell);
		column = columns[column + 1] ? column + 1 : 0;
	}
}

void output_rows(json_t *rows, const char *const *columns, bool as_json)
{
	if (as_json)
		for (size_t row = 0; row < json_array_size(rows); row++)
			output_json(json_incref(json_array_get(rows, row)));
	else if (json_array_size(rows))
		output_table(rows, columns);
	json_decref(rows);
}
