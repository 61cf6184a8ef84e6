/* A set of table names, which may stand for all tables. Zeroed means empty. */
#ifndef SQLITE_TABLES_H
#define SQLITE_TABLES_H

/* A set that outgrows this, or its memory, becomes all. */
#define TABLES_MAX 32

struct tables {
	char *names[TABLES_MAX];
	unsigned count;
	bool all;
};

void tables_add(struct tables *tables, const char *name);
void tables_merge(struct tables *into, const struct tables *from);
void tables_clear(struct tables *tables);

#endif
