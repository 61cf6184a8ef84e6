#include "rows.h"

#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <sqlite3.h>

/* JavaScript would round a larger one. */
#define JSON_INTEGER_MAX (INT64_C(1) << 53)

static void print_value(const struct shmbus_value *value)
{
	char real[32];

	if (value->type == SHMBUS_INTEGER)
		printf("%" PRId64, value->integer);
	else if (value->type == SHMBUS_REAL)
		fputs(sqlite3_snprintf(sizeof(real), real, "%!.15g", value->real), stdout);
	else if (value->type != SHMBUS_NULL)
		output_payload(value->text, value->size);
}

static void print_line(const struct shmbus_value *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		print_value(&values[i]);
		putchar(i + 1 < count ? '|' : '\n');
	}
}

static void set_value(json_t *row, const char *column, const struct shmbus_value *value)
{
	if (value->type == SHMBUS_NULL)
		json_object_set_new(row, column, json_null());
	else if (value->type == SHMBUS_REAL && isfinite(value->real))
		json_object_set_new(row, column, json_real(value->real));
	else if (value->type == SHMBUS_REAL)
		json_object_set_new(row, column, json_string(value->real < 0 ? "-Inf" : "Inf"));
	else if (value->type != SHMBUS_INTEGER)
		text_set(row, column, value->text, value->size);
	else if (value->integer > -JSON_INTEGER_MAX && value->integer < JSON_INTEGER_MAX)
		json_object_set_new(row, column, json_integer(value->integer));
	else
		json_object_set_new(row, column, json_sprintf("%" PRId64, value->integer));
}

/* A name that an earlier column has gets its number added, so that no value is lost. */
static GPtrArray *name_columns(const struct shmbus_result *result)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < result->column_count; i++) {
		const struct shmbus_value *column = &result->columns[i];
		char *name = g_utf8_make_valid(column->type == SHMBUS_TEXT ? column->text : "", -1);

		while (g_hash_table_contains(taken, name)) {
			g_autofree char *before = name;

			name = g_strdup_printf("%s:%zu", before, i + 1);
		}
		g_hash_table_add(taken, name);
		g_ptr_array_add(names, name);
	}
	return names;
}

static void print_json(const struct shmbus_result *result)
{
	g_autoptr(GPtrArray) names = name_columns(result);

	for (size_t i = 0; i < result->row_count; i++) {
		json_t *row = json_object();

		for (size_t j = 0; j < result->column_count; j++)
			set_value(row, names->pdata[j],
				  &result->values[i * result->column_count + j]);
		output_json_exactly(row);
	}
}

void rows_print(const struct shmbus_result *result, bool as_json, bool with_heading)
{
	if (as_json) {
		print_json(result);
		return;
	}
	if (with_heading && result->row_count)
		print_line(result->columns, result->column_count);
	for (size_t i = 0; i < result->row_count; i++)
		print_line(&result->values[i * result->column_count], result->column_count);
}
