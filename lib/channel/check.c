#include "channel/check.h"

#include "channel/block.h"

#include <sys/param.h>

static bool is_well_formed(const struct ring *ring, struct pair_value entry)
{
	union location location = { entry.value };
	union tag tag = { entry.version };

	return !tag_has_location(tag) ||
	       (tag.kind <= KIND_LAST && location.size_class < SIZE_CLASSES &&
		location.size <= class_size(location.size_class) &&
		segment_at(&ring->self->segment, (uint64_t)location.offset * PAYLOAD_ALIGNMENT,
			   location.size, 1));
}

/* Senders may be at work, so an entry is judged by tails read before and after it. */
static int check_entries(const struct ring *ring, const char *name, uint64_t before)
{
	uint64_t count = MIN(load(&ring->shared->backed), RING_SIZE), newest = 0, after;
	int rc;

	for (uint64_t index = 0; index < count; index++) {
		struct pair_value entry = pair_load(&ring->entries[index]);
		/* The position that this entry would hold next, had nothing been posted since. */
		uint64_t due = before + (index - before) % RING_SIZE;
		int32_t ahead = (int32_t)((uint32_t)(union tag){ entry.version }.lap - lap_of(due));

		if (ahead < -1)
			return fail_damaged("channel \"%s\" has a hole in its ring", name);
		if (!is_well_formed(ring, entry))
			return fail_damaged("channel \"%s\" has a post that leads nowhere", name);
		if (ahead >= 0)
			newest = MAX(newest, due + (uint64_t)ahead * RING_SIZE + 1);
	}
	rc = ring_tail(ring, before, &after);
	if (rc == 0 && newest > after)
		return fail_damaged("channel \"%s\" has a post beyond its tail", name);
	return rc;
}

int channel_check_ring(struct client *self, const struct name_place *place, const char *name)
{
	struct channel_seat *seat;
	struct seat_walk walk;
	uint64_t furthest, tail;
	struct ring ring;
	int rc = ring_find(self, place->number, &ring);

	if (rc < 0)
		return rc;
	furthest = load(&ring.shared->released);
	rc = seat_check_list(self, &ring.shared->posters.first, &ring.shared->posters.hand);
	if (rc < 0)
		return rc;
	walk = ring_seats(&ring);
	for_each_seat(seat, walk) {
		uint64_t cursor = load(&seat->cursor);

		if (cursor != NO_POSITION)
			furthest = MAX(furthest, cursor);
	}
	rc = walk.error ? walk.error : ring_tail(&ring, 0, &tail);
	if (rc < 0)
		return rc;
	if (furthest > tail)
		return fail_damaged("channel \"%s\" has been read beyond its tail", name);
	return check_entries(&ring, name, tail);
}

void channel_check(struct client *self, struct checker *checker)
{
	name_check(self, &channel_kind, checker, channel_check_ring);
	block_check(self, checker);
}
