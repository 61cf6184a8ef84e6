#include "table.h"

#define COLUMN_GAP 2
/* A longer cell pushes its own line out, and not everyone's. */
#define PADDED_WIDTH_MAX 48

static char *duration_text(double seconds)
{
	long minutes = (long)seconds / 60;

	if (minutes < 1)
		return g_strdup_printf("%.1fs", seconds);
	if (minutes < 60)
		return g_strdup_printf("%ldm%02lds", minutes, (long)seconds % 60);
	if (minutes < 24 * 60)
		return g_strdup_printf("%ldh%02ldm", minutes / 60, minutes % 60);
	return g_strdup_printf("%ldd%02ldh", minutes / (24 * 60), minutes / 60 % 24);
}

static char *list_text(const json_t *strings)
{
	GString *text = g_string_new(json_array_size(strings) ? "" : "-");

	for (size_t i = 0; i < json_array_size(strings); i++)
		g_string_append_printf(text, "%s%s", i ? "," : "",
				       json_string_value(json_array_get(strings, i)));
	return g_string_free(text, FALSE);
}

static char *cell_text(const json_t *row, const char *key)
{
	const json_t *value = json_object_get(row, strcmp(key, "for") == 0 ? "seconds" : key);
	g_autofree char *shown = text_shown(row, key);

	if (shown)
		return g_strdup(*shown ? shown : "\"\"");
	if (json_is_integer(value))
		return g_strdup_printf(
			"%" JSON_INTEGER_FORMAT "%s", json_integer_value(value),
			strcmp(key, "pid") == 0 && text_flag(row, "stopped") ? " (stopped)" : "");
	if (json_is_real(value))
		return duration_text(json_real_value(value));
	if (json_is_array(value))
		return list_text(value);
	return g_strdup(json_is_true(value) ? "yes" : "-");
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

void table_render(GPtrArray *lines, const json_t *rows, const char *const *columns)
{
	size_t count = g_strv_length((char **)columns), height = json_array_size(rows) + 1;
	g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
	size_t *widths;

	if (height == 1)
		return;
	widths = g_new0(size_t, count);
	for (size_t row = 0; row < height; row++) {
		for (size_t column = 0; column < count; column++) {
			char *cell = row ? cell_text(json_array_get(rows, row - 1), columns[column])
					 : g_ascii_strup(columns[column], -1);

			if (screen_width(cell) <= PADDED_WIDTH_MAX)
				widths[column] = MAX(widths[column], screen_width(cell));
			g_ptr_array_add(cells, cell);
		}
	}
	for (size_t row = 0; row < height; row++) {
		GString *line = g_string_new("");

		for (size_t column = 0; column < count; column++) {
			const char *cell = cells->pdata[row * count + column];
			size_t padding = widths[column] - MIN(screen_width(cell), widths[column]);

			g_string_append_printf(line, "%s%*s", cell,
					       column + 1 < count ? (int)padding + COLUMN_GAP : 0,
					       "");
		}
		g_ptr_array_add(lines, g_string_free(line, FALSE));
	}
	g_free(widths);
}
