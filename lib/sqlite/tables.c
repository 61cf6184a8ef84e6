#include "sqlite/tables.h"

#include <stdlib.h>
#include <string.h>

void tables_add(struct tables *tables, const char *name)
{
	char *copy;

	for (unsigned i = 0; i < tables->count; i++)
		if (strcmp(tables->names[i], name) == 0)
			return;
	copy = tables->count < TABLES_MAX ? strdup(name) : NULL;
	if (copy)
		tables->names[tables->count++] = copy;
	else
		tables->all = true;
}

void tables_merge(struct tables *into, const struct tables *from)
{
	into->all |= from->all;
	for (unsigned i = 0; i < from->count && !into->all; i++)
		tables_add(into, from->names[i]);
}

void tables_clear(struct tables *tables)
{
	while (tables->count)
		free(tables->names[--tables->count]);
	tables->all = false;
}
