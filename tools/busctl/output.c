#include "output.h"

#include "cli.h"
#include "table.h"

#include <errno.h>
#include <stdio_ext.h>
#include <unistd.h>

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

void output_document(const char *bytes, size_t size)
{
	output_payload(bytes, size - (on_terminal && size && bytes[size - 1] == '\n'));
	if (on_terminal && size)
		putchar('\n');
}

static void print_json(json_t *object, size_t flags)
{
	/* JSON itself lets the C1 controls through. */
	json_dumpf(object, stdout, JSON_COMPACT | flags | (on_terminal ? JSON_ENSURE_ASCII : 0));
	putchar('\n');
	json_decref(object);
}

void output_json(json_t *object)
{
	print_json(object, JSON_REAL_PRECISION(13));
}

void output_json_exactly(json_t *object)
{
	print_json(object, 0);
}

void output_rows(json_t *rows, const char *const *columns, bool as_json)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	if (as_json)
		for (size_t row = 0; row < json_array_size(rows); row++)
			output_json(json_incref(json_array_get(rows, row)));
	else
		table_render(lines, rows, columns);
	for (guint i = 0; i < lines->len; i++)
		puts(lines->pdata[i]);
	json_decref(rows);
}
