/*
 * A table from names to entries, without locks: a stopped process delays nobody's open.
 *
 * A handle pins an entry by holding one of its seats, and an entry with none held can be given
 * another name. At most one LIVE entry has any one name.
 *
 * Both a joiner and a renamer take a seat and then advance the entry's version by CAS. The renamer
 * starts from a version that it read before it found every seat vacant, so it fails if anyone else
 * has joined or renamed since.
 *
 * A renamed entry is a DRAFT, which its maker files in the index before it searches for the name
 * again. Of two makers at least one therefore sees the other: it gives way to a LIVE entry, and
 * spoils a DRAFT by advancing its version. Only an unspoiled DRAFT can become LIVE.
 *
 * rename:A (the CAS to DRAFT) pairs with rename:B (the fence after copying the text): a reader that
 * saw any of the new name sees the new version, and copies again.
 * file:A (the CAS on an index cell) pairs with file:B (loading cells): one maker sees the other.
 */
#ifndef CLIENT_NAMES_H
#define CLIENT_NAMES_H

#include "client/name_index.h"
#include "client/seat.h"

#include <shmbus/bus.h>

#define SHORT_NAME_MAX 80

/* The start of each layer's own kind of entry. */
struct name_entry {
	/* The version, then the phase. Changed by CAS. */
	word state;
	/* The link to the first seat. */
	word seats;
	/* The rest is written by the maker of a DRAFT, and read between two loads of `state`. */
	word index_place;
	/* A link to room for a name of more than SHORT_NAME_MAX bytes. */
	word long_text;
	word length;
	char text[SHORT_NAME_MAX];
	/* With `seats`, a struct seat_list. */
	word seat_hand;
};
ASSERT_SIZE(struct name_entry, 128);

/* A second list of seats, for handles that need only pin the entry. Walks of the first skip them.
 */
struct side_seats {
	word first;
	word hand;
};

struct name_table {
	struct pool entries;
	struct name_index index;
};

struct name_kind {
	/* Its name_table comes first in this area. */
	enum area area;
	struct pool_shape shape;
	/* 0 for SEAT_SIZE. */
	size_t seat_size;
	/* The offset of its entries' side_seats, or 0 if they have none. */
	size_t side_seats;
	/* The hooks may be NULL. Whether a vacant seat has nothing of its last owner's left. */
	bool (*seat_is_clear)(struct client *self, void *entry, struct seat *seat);
	/* For an entry that nobody uses: 0 if it may lose its name, or else -EAGAIN. */
	int (*retire)(struct client *self, void *entry, uint32_t table_size);
	/* Make a DRAFT ready for use under its new name. */
	int (*renew)(struct client *self, void *entry);
};

struct name_place {
	void *entry;
	struct seat *seat;
	uint32_t number;
	/* From name_open(), the name_hash(). */
	uint32_t hash;
};

uint32_t name_hash(struct client *self, const char *name);

/* Take a seat at the name, making its entry if need be. seat_leave() undoes it. */
int name_open(struct client *self, const struct name_kind *kind, const char *name,
	      struct name_place *place);

/* The same with a side seat. */
int name_open_aside(struct client *self, const struct name_kind *kind, const char *name,
		    struct name_place *place);

/* Take a seat at an entry that stays a DRAFT, so that no search finds it. */
int name_open_nameless(struct client *self, const struct name_kind *kind, struct name_place *place);

/* Take a side seat at place->entry. The caller must then confirm that its maker is still there. */
int name_join_nameless(struct client *self, const struct name_kind *kind, struct name_place *place);

/* For an entry that is in no table. */
int name_take_seat(struct client *self, const struct name_kind *kind, bool aside,
		   struct name_place *place);

/* Find an entry without pinning it: -ENOENT if there is none. See name_is(). */
int name_find(struct client *self, const struct name_kind *kind, const char *name,
	      struct name_place *place);

/* Copy an entry's name. -ENOENT if it has none. */
int name_read(struct client *self, const struct name_entry *entry, char name[SHMBUS_NAME_MAX + 1]);

/* For a reader with no seat to confirm, afterwards, that it read the name that it meant to. */
bool name_is(struct client *self, const struct name_entry *entry, const char *name);

static inline struct name_table *name_table(struct client *self, const struct name_kind *kind)
{
	return segment_area(&self->segment, kind->area);
}

static inline void *name_entry_at(struct client *self, const struct name_kind *kind,
				  uint32_t number)
{
	return pool_record(&self->segment, &name_table(self, kind)->entries, &kind->shape, number);
}

/* As pool_visit(), over every entry, with a name or not. */
static inline int name_visit(struct client *self, const struct name_kind *kind,
			     int (*visit)(void *context, void *entry, uint32_t number),
			     void *context)
{
	return pool_visit(&self->segment, &name_table(self, kind)->entries, &kind->shape, visit,
			  context);
}

/* Check every entry's name and index, and call `check_entry` on each that has a name. */
struct checker;
typedef int name_check_fn(struct client *self, const struct name_place *place, const char *name);
void name_check(struct client *self, const struct name_kind *kind, struct checker *checker,
		name_check_fn *check_entry);

#endif
