/* Writing: plan a change on one state, and commit it as that state's successor or plan again. */
#include "channel/post.h"
#include "store/store.h"

#include <inttypes.h>
#include <string.h>

/* Losing a race is no wait, so a deadline counts only after this many. */
#define RACES_BEFORE_DEADLINE 1000
#define UNCHANGED 1

/* What is kept from attempt to attempt, so that losing a race to a small write costs no large copy.
 */
struct attempt {
	struct shmbus_store *store;
	const struct write *write;
	struct store_key key;
	struct patience patience;
	struct store_state state;
	/* Its cell is NULL if the key has no value. */
	struct found old;
	/* The version of the old value that is known to differ, and that is in the post. */
	uint64_t compared;
	uint64_t copied;
	struct record *record;
	char *post;
	size_t post_room;
	struct change_header header;
};

int store_find_intention(struct shmbus_store *store, const char *epoch, uint64_t *intention)
{
	struct store_state state;
	struct store_key key;
	struct found found;
	int rc = store_key_make(&store->index, epoch, true, &key);

	if (rc == 0)
		rc = store_find(store, &key, &state, &found);
	*intention = rc == 0 ? found.view.version : 0;
	return rc;
}

int store_check_intention(struct shmbus_store *store, const char *epoch, uint64_t intention)
{
	uint64_t newest;
	int rc = store_find_intention(store, epoch, &newest);

	if (rc == -ENOENT || (rc == 0 && newest != intention))
		return fail(-EALREADY, "intention %" PRIu64 " is not the newest of epoch \"%s\"",
			    intention, epoch);
	return rc;
}

static uint64_t old_version(const struct attempt *attempt)
{
	return attempt->old.cell ? attempt->old.view.version : 0;
}

static const char *old_bytes(const struct attempt *attempt)
{
	return attempt->old.view.record->bytes + attempt->key.size;
}

static int check_condition(struct attempt *attempt)
{
	const struct shmbus_condition *condition = &attempt->write->condition;
	int rc = condition->epoch ? store_check_intention(attempt->store, condition->epoch,
							  condition->intention)
				  : 0;

	if (rc == 0 && condition->flags & SHMBUS_IF_VERSION &&
	    old_version(attempt) != condition->version)
		return fail(-ESTALE, "\"%s\" has version %" PRIu64 ", not %" PRIu64,
			    attempt->key.text, old_version(attempt), condition->version);
	return rc;
}

static bool changes_nothing(struct attempt *attempt)
{
	const struct write *write = attempt->write;

	if (write->kind != CHANGE_SET)
		return write->kind == CHANGE_CLEAR ? !attempt->state.totals.keys
						   : !attempt->old.cell;
	if (write->is_epoch || attempt->compared == old_version(attempt) || !attempt->old.cell ||
	    attempt->old.view.size != write->value.size)
		return false;
	attempt->compared = old_version(attempt);
	return !write->value.size ||
	       equals_unstable(old_bytes(attempt), write->value.data, write->value.size);
}

static int count_up(struct attempt *attempt)
{
	const struct write *write = attempt->write;
	union totals totals =
		write->kind == CHANGE_CLEAR ? (union totals){} : attempt->state.totals;

	if (!write->is_epoch && attempt->old.cell) {
		totals.keys--;
		totals.bytes -= (uint32_t)attempt->key.size + attempt->old.view.size;
	}
	if (!write->is_epoch && write->kind == CHANGE_SET) {
		totals.keys++;
		totals.bytes += (uint32_t)(attempt->key.size + write->value.size);
	}
	attempt->header.totals = totals.bits;
	if (totals.keys > SHMBUS_STORE_KEYS_MAX)
		return fail(-EDQUOT, "the store has reached its limit of %d keys",
			    SHMBUS_STORE_KEYS_MAX);
	if (totals.bytes > SHMBUS_STORE_QUOTA)
		return fail(-EDQUOT, "the value does not fit in the store's quota of 256 MiB");
	return 0;
}

static int plan(struct attempt *attempt)
{
	struct shmbus_store *store = attempt->store;
	int rc = attempt->write->kind == CHANGE_CLEAR
			 ? log_catch_up(&store->channel.ring, &attempt->state)
			 : store_find(store, &attempt->key, &attempt->state, &attempt->old);

	if (rc == -ENOENT)
		attempt->old = (struct found){};
	else if (rc < 0)
		return rc;
	rc = check_condition(attempt);
	if (rc == 0)
		rc = changes_nothing(attempt) ? UNCHANGED : count_up(attempt);
	return rc;
}

static int fill_record(struct attempt *attempt)
{
	const struct write *write = attempt->write;
	struct shmbus_store *handle = attempt->store;
	struct segment *segment = &handle->index.self->segment;
	unsigned size_class = record_class_for(attempt->key.size, write->value.size);
	struct pair *cell = attempt->old.cell;
	int rc = cell ? 0
		      : index_choose_cell(&handle->index, &attempt->key, attempt->state.cleared_at,
					  &cell);

	if (rc == 0 && !attempt->record) {
		rc = record_take(&handle->channel.ring, size_class, handle->replaced,
				 &attempt->record);
		if (rc < 0)
			return rc;
		store32(&attempt->record->key_size, (uint32_t)attempt->key.size);
		store32(&attempt->record->size, (uint32_t)write->value.size);
		memcpy(attempt->record->bytes, attempt->key.text, attempt->key.size);
		memcpy(attempt->record->bytes + attempt->key.size, write->value.data,
		       write->value.size);
	}
	if (rc < 0)
		return rc;
	attempt->header.cell = segment_offset(segment, cell);
	attempt->header.reference =
		attempt->key.signature |
		(union reference){ .record = segment_offset(segment, attempt->record) / CACHE_LINE,
				   .size_class = size_class }
			.bits;
	store(&attempt->record->cell, attempt->header.cell);
	store(&attempt->record->version, attempt->state.version + 1);
	return 0;
}

static char *put_part(char *place, const void *bytes, size_t size)
{
	copy_unstable(place, bytes, size);
	place[size] = '\0';
	return place + change_part_size(size);
}

/* Returns the post's size in *size. */
static int fill_post(struct attempt *attempt, size_t *size)
{
	struct shmbus_channel *channel = &attempt->store->channel;
	struct change_header *header = &attempt->header;
	size_t old_at = sizeof(*header) + change_part_size(header->key_size) +
			change_part_size(header->new_size);

	header->has_old = attempt->old.cell != NULL;
	header->old_size = header->has_old ? attempt->old.view.size : 0;
	*size = old_at + change_part_size(header->old_size);
	if (*size > attempt->post_room) {
		/* With room for an old value that grows a little meanwhile. */
		size_t room = *size + (attempt->post ? header->old_size + KIB : 0);
		int rc;

		post_abandon(channel);
		rc = post_reserve(channel, room, &attempt->patience, &attempt->post);
		if (rc < 0)
			return rc;
		attempt->post_room = room;
		attempt->copied = UINT64_MAX;
		put_part(put_part(attempt->post + sizeof(*header), attempt->key.text,
				  header->key_size),
			 attempt->write->value.data, header->new_size);
	}
	if (attempt->copied != old_version(attempt))
		put_part(attempt->post + old_at, header->has_old ? old_bytes(attempt) : "",
			 header->old_size);
	attempt->copied = old_version(attempt);
	memcpy(attempt->post, header, sizeof(*header));
	return 0;
}

/* Whatever was read of a record that has since been reused, the commit fails. */
static int commit(struct attempt *attempt)
{
	struct shmbus_store *store = attempt->store;
	size_t size;
	int rc = 0;

	if (attempt->write->kind == CHANGE_SET)
		rc = fill_record(attempt);
	else if (attempt->old.cell)
		attempt->header.cell =
			segment_offset(&store->index.self->segment, attempt->old.cell);
	if (rc == 0)
		rc = fill_post(attempt, &size);
	if (rc == 0)
		rc = post_commit_at(&store->channel, size, attempt->state.version,
				    &attempt->patience);
	if (rc != 0)
		return rc;
	store->replaced = attempt->old.cell ? attempt->old.reference : 0;
	return log_apply_change(store->index.self, attempt->state.version, &attempt->header);
}

/* A refusal, or finding nothing to do, counts only if what it rests on was all there at once. */
static int confirm(struct attempt *attempt, int rc)
{
	struct store_state now;

	if (rc == UNCHANGED && !attempt->write->condition.epoch)
		return !attempt->old.cell || record_is_intact(&attempt->old.view) ? rc
										  : POST_LOST_RACE;
	if (rc != UNCHANGED && rc != -EDQUOT)
		return rc;
	return log_catch_up(&attempt->store->channel.ring, &now) == 0 &&
			       now.version != attempt->state.version
		       ? POST_LOST_RACE
		       : rc;
}

static int try_until_settled(struct attempt *attempt)
{
	for (unsigned races = 0;; races++) {
		uint64_t lost_at = attempt->state.version;
		int rc = plan(attempt);

		if (races && attempt->state.version <= lost_at)
			return rc < 0 ? rc : fail_damaged("the store and its log have parted");
		if (rc == UNCHANGED)
			attempt->compared = 0;
		rc = rc == 0 ? commit(attempt) : confirm(attempt, rc);
		if (rc != POST_LOST_RACE)
			return rc;
		if (races >= RACES_BEFORE_DEADLINE && attempt->patience.deadline.timeout &&
		    deadline_passed(&attempt->patience.deadline))
			return fail_literal(-ETIMEDOUT,
					    "other writes to the store kept coming first");
	}
}

int store_write(struct shmbus_store *store, const struct write *write, int64_t timeout,
		uint64_t *version)
{
	struct attempt attempt = { .store = store,
				   .write = write,
				   .patience.deadline.timeout = timeout };
	int rc = store_key_make(&store->index, write->key, write->is_epoch, &attempt.key);

	if (rc < 0)
		return rc;
	attempt.header = (struct change_header){ .kind = (uint8_t)write->kind,
						 .is_epoch = write->is_epoch,
						 .key_size = (uint32_t)attempt.key.size,
						 .new_size = (uint32_t)write->value.size };
	rc = try_until_settled(&attempt);
	post_abandon(&store->channel);
	record_let_go(attempt.record);
	if (version && rc >= 0)
		*version = rc == UNCHANGED ? old_version(&attempt) : attempt.state.version + 1;
	return rc == UNCHANGED ? 0 : store_count_discard(store, rc);
}
