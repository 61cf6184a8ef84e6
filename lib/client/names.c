#include "client/names.h"

#include "client/checker.h"
#include "os/arguments.h"
#include "segment/arena.h"
#include "segment/hash.h"

#include <inttypes.h>
#include <string.h>

enum phase { DRAFT, LIVE };
#define VERSION_STEP 2

/* Each retry means that another process made progress, so this many means damage. */
#define ATTEMPTS_MAX 100000

struct lookup {
	struct client *self;
	const struct name_kind *kind;
	const char *name;
	size_t length;
	uint32_t hash;
	bool aside;
	/* The caller's own DRAFT, and its state. */
	struct name_place draft;
	uint64_t draft_state;
};

static enum phase phase_of(uint64_t state)
{
	return state % VERSION_STEP;
}

static uint64_t advanced(uint64_t state, enum phase phase)
{
	return state - phase_of(state) + VERSION_STEP + phase;
}

/* NULL at damage. The text may be changing, and a DRAFT's may be half-written. */
static const char *find_text(struct client *self, const struct name_entry *entry, uint64_t length)
{
	if (likely(length <= SHORT_NAME_MAX))
		return entry->text;
	if (length <= SHMBUS_NAME_MAX)
		return segment_follow(&self->segment, &entry->long_text, SHMBUS_NAME_MAX);
	(void)fail_damaged("a name is %" PRIu64 " bytes long", length);
	return NULL;
}

static bool is_unchanged(const struct name_entry *entry, uint64_t state)
{
	load_fence(); /* rename:B */
	return load(&entry->state) == state;
}

/* Copy the name as it was at some state, which goes into *state. */
static int copy_name(struct client *self, const struct name_entry *entry,
		     char name[SHMBUS_NAME_MAX + 1], uint64_t *state)
{
	do {
		const char *text;
		uint64_t length;

		*state = load(&entry->state);
		length = load(&entry->length);
		text = find_text(self, entry, length);
		if (!text)
			return -EUCLEAN;
		copy_unstable(name, text, length);
		name[length] = '\0';
	} while (!is_unchanged(entry, *state));
	return 0;
}

int name_read(struct client *self, const struct name_entry *entry, char name[SHMBUS_NAME_MAX + 1])
{
	uint64_t state;
	int rc = copy_name(self, entry, name, &state);

	return rc == 0 && phase_of(state) != LIVE ? -ENOENT : rc;
}

static bool has_name(const struct lookup *lookup, const struct name_entry *entry, uint64_t *state)
{
	bool is_equal;

	do {
		const char *text;

		*state = load(&entry->state);
		text = load(&entry->length) == lookup->length
			       ? find_text(lookup->self, entry, lookup->length)
			       : NULL;
		is_equal = text && equals_unstable(text, lookup->name, lookup->length);
	} while (!is_unchanged(entry, *state));
	return is_equal;
}

bool name_is(struct client *self, const struct name_entry *entry, const char *name)
{
	struct lookup lookup = { .self = self, .name = name, .length = strlen(name) };
	uint64_t state;

	load_fence();
	return has_name(&lookup, entry, &state) && phase_of(state) == LIVE;
}

uint32_t name_hash(struct client *self, const char *name)
{
	return (uint32_t)hash_text(name, self->segment.hash_seed);
}

static struct lookup lookup_of(struct client *self, const struct name_kind *kind, const char *name)
{
	return (struct lookup){ .self = self,
				.kind = kind,
				.name = name,
				.length = strlen(name),
				.hash = name_hash(self, name) };
}

/* Find the LIVE entry. A caller with a DRAFT of its own spoils every other one on the way. */
static int search(struct lookup *lookup, struct name_place *place)
{
	struct segment *segment = &lookup->self->segment;
	struct name_table *table = name_table(lookup->self, lookup->kind);
	struct index_search leads = { .segment = segment,
				      .index = &table->index,
				      .hash = lookup->hash };
	uint32_t number;

	while (name_index_next(&leads, &number)) {
		struct name_entry *entry = name_entry_at(lookup->self, lookup->kind, number);
		uint64_t state;

		if (!entry)
			return -EUCLEAN;
		while (entry != lookup->draft.entry && has_name(lookup, entry, &state)) {
			if (phase_of(state) == LIVE) {
				*place = (struct name_place){ .entry = entry, .number = number };
				return 0;
			}
			if (!lookup->draft.entry ||
			    cas(&entry->state, state, advanced(state, DRAFT)))
				break;
		}
	}
	return leads.error ? -EUCLEAN : -ENOENT;
}

int name_find(struct client *self, const struct name_kind *kind, const char *name,
	      struct name_place *place)
{
	struct lookup lookup = lookup_of(self, kind, name);

	return search(&lookup, place);
}

static struct side_seats *side_of(const struct name_kind *kind, struct name_entry *entry)
{
	return (struct side_seats *)((char *)entry + kind->side_seats);
}

int name_take_seat(struct client *self, const struct name_kind *kind, bool aside,
		   struct name_place *place)
{
	struct name_entry *entry = place->entry;
	struct seat_list list = { aside ? &side_of(kind, entry)->first : &entry->seats,
				  aside ? &side_of(kind, entry)->hand : &entry->seat_hand,
				  kind->seat_size, kind->seat_is_clear, entry };

	return seat_take(self, &list, &place->seat);
}

static int join(struct lookup *lookup, struct name_place *place)
{
	struct name_entry *entry = place->entry;
	uint64_t state;
	int rc = name_take_seat(lookup->self, lookup->kind, lookup->aside, place);

	if (rc < 0)
		return rc;
	while (has_name(lookup, entry, &state) && phase_of(state) == LIVE)
		if (cas(&entry->state, state, advanced(state, LIVE)))
			return 0;
	seat_leave(place->seat);
	return -EAGAIN;
}

static int take_as_draft(void *context, void *record, uint32_t number)
{
	struct lookup *lookup = context;
	const struct name_kind *kind = lookup->kind;
	struct client *self = lookup->self;
	struct name_entry *entry = record;
	uint64_t state = load(&entry->state);
	struct name_place draft = { .entry = entry, .number = number };
	int rc = seat_check_all_vacant(self, &entry->seats);

	if (rc == 0 && kind->side_seats)
		rc = seat_check_all_vacant(self, &side_of(kind, entry)->first);
	if (rc == 0 && phase_of(state) == LIVE && kind->retire)
		rc = kind->retire(self, entry,
				  pool_count(&name_table(self, kind)->entries, &kind->shape));
	if (rc == 0)
		rc = name_take_seat(self, kind, lookup->aside, &draft);
	if (rc < 0)
		return rc;
	/* Whoever has become a user or a maker since the seats were vacant has changed the state.
	 */
	if (!cas(&entry->state, state, advanced(state, DRAFT))) { /* rename:A */
		seat_leave(draft.seat);
		return -EAGAIN;
	}
	lookup->draft = draft;
	lookup->draft_state = advanced(state, DRAFT);
	return 0;
}

static int write_draft(struct lookup *lookup)
{
	struct segment *segment = &lookup->self->segment;
	struct name_entry *entry = lookup->draft.entry;
	size_t length = lookup->length;
	void *text = entry->text;
	int rc = name_index_unfile(segment, lookup->draft.number, &entry->index_place);

	if (rc == 0 && length > SHORT_NAME_MAX)
		rc = arena_provide(segment, &entry->long_text, SHMBUS_NAME_MAX, ARENA_BACKED,
				   &text);
	if (rc == 0 && lookup->kind->renew)
		rc = lookup->kind->renew(lookup->self, entry);
	if (rc < 0)
		return rc;
	memcpy(text, lookup->name, length);
	store(&entry->length, length);
	return name_index_file(segment, &name_table(lookup->self, lookup->kind)->index,
			       lookup->hash, lookup->draft.number, &entry->index_place);
}

static int claim_draft(struct lookup *lookup)
{
	return pool_claim(&lookup->self->segment, &name_table(lookup->self, lookup->kind)->entries,
			  &lookup->kind->shape, take_as_draft, lookup);
}

/* -EAGAIN if another maker of the same name got in the way. */
static int make(struct lookup *lookup, struct name_place *place)
{
	struct name_entry *entry;
	int rc = claim_draft(lookup);

	if (rc < 0)
		return rc;
	entry = lookup->draft.entry;
	rc = write_draft(lookup);
	if (rc == 0)
		rc = search(lookup, place);
	if (rc == -ENOENT &&
	    cas(&entry->state, lookup->draft_state, advanced(lookup->draft_state, LIVE))) {
		*place = lookup->draft;
		return 0;
	}
	seat_leave(lookup->draft.seat);
	lookup->draft.entry = NULL;
	return rc == 0 || rc == -ENOENT ? -EAGAIN : rc;
}

static int open_name(struct client *self, const struct name_kind *kind, const char *name,
		     bool aside, struct name_place *place)
{
	struct lookup lookup = lookup_of(self, kind, name);

	lookup.aside = aside;
	for (unsigned attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
		int rc = search(&lookup, place);

		if (rc == 0)
			rc = join(&lookup, place);
		else if (rc == -ENOENT)
			rc = make(&lookup, place);
		place->hash = lookup.hash;
		if (rc != -EAGAIN)
			return rc;
	}
	return fail_damaged("its table of %s does not settle", kind->shape.noun);
}

int name_open(struct client *self, const struct name_kind *kind, const char *name,
	      struct name_place *place)
{
	return open_name(self, kind, name, false, place);
}

int name_open_aside(struct client *self, const struct name_kind *kind, const char *name,
		    struct name_place *place)
{
	return open_name(self, kind, name, true, place);
}

int name_open_nameless(struct client *self, const struct name_kind *kind, struct name_place *place)
{
	struct lookup lookup = { .self = self, .kind = kind };
	int rc = claim_draft(&lookup);

	*place = lookup.draft;
	return rc;
}

int name_join_nameless(struct client *self, const struct name_kind *kind, struct name_place *place)
{
	struct name_entry *entry = place->entry;
	int rc = name_take_seat(self, kind, true, place);

	/* As any joiner does. If the entry has been renamed, this at worst spoils a DRAFT. */
	if (rc == 0)
		fetch_add(&entry->state, VERSION_STEP);
	return rc;
}

struct table_check {
	struct client *self;
	const struct name_kind *kind;
	struct checker *checker;
	name_check_fn *check_entry;
};

static int check_name(struct table_check *check, struct name_entry *entry, uint32_t number)
{
	char name[SHMBUS_NAME_MAX + 1];
	struct name_place found;
	uint64_t state;
	int rc = copy_name(check->self, entry, name, &state);

	if (rc < 0 || phase_of(state) != LIVE)
		return rc;
	rc = name_find(check->self, check->kind, name, &found);
	if (rc == -EUCLEAN)
		return rc;
	if ((rc < 0 || found.entry != entry) && load(&entry->state) == state)
		return fail_damaged("among its %s, \"%s\" %s", check->kind->shape.noun, name,
				    rc < 0 ? "is missing from the index" : "appears twice");
	rc = seat_check_list(check->self, &entry->seats, &entry->seat_hand);
	if (rc < 0)
		return rc;
	return check->check_entry(check->self,
				  &(struct name_place){ .entry = entry, .number = number }, name);
}

static int check_record(void *context, void *record, uint32_t number)
{
	struct table_check *check = context;

	checker_note(check->checker, check_name(check, record, number));
	return 0;
}

void name_check(struct client *self, const struct name_kind *kind, struct checker *checker,
		name_check_fn *check_entry)
{
	struct table_check check = { self, kind, checker, check_entry };

	checker_note(checker, name_visit(self, kind, check_record, &check));
}
