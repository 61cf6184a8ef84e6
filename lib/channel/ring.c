#include "channel/ring.h"

#include "os/error.h"
#include "segment/arena.h"

#include <sys/param.h>

#define FIRST_BACKED (4 * KIB / sizeof(struct pair))
/* Centuries of posts, and far enough from the end that no sum of positions wraps. */
#define POSITION_MAX (UINT64_MAX / 2)

static int renew(struct client *self, void *entry)
{
	struct ring ring = { .self = self, .shared = entry };
	uint64_t tail = 0;
	int rc = 0;

	if (load(&ring.shared->ring)) {
		ring.entries = segment_follow(&self->segment, &ring.shared->ring, RING_BYTES);
		rc = ring.entries ? ring_tail(&ring, 0, &tail) : -EUCLEAN;
	}
	store(&ring.shared->first, tail);
	return rc;
}

const struct name_kind channel_kind = {
	.area = AREA_CHANNELS,
	.shape = { .record_size = sizeof(struct channel_entry),
		   .first_shift = 0,
		   .limit = CHANNEL_LIMIT,
		   .noun = "channels" },
	.side_seats = offsetof(struct channel_entry, posters),
	.renew = renew,
};

int ring_find(struct client *self, uint32_t number, struct ring *ring)
{
	struct channel_entry *shared = number == RING_OF_STORE
					       ? segment_area(&self->segment, AREA_STORE)
					       : name_entry_at(self, &channel_kind, number);

	if (!shared)
		return -EUCLEAN;
	if (!load(&shared->ring))
		return -ENOENT;
	*ring = (struct ring){ self, shared,
			       segment_follow(&self->segment, &shared->ring, RING_BYTES), number };
	return ring->entries ? 0 : -EUCLEAN;
}

int ring_back(const struct ring *ring, uint64_t tail, uint64_t *limit)
{
	struct segment *segment = &ring->self->segment;
	uint64_t backed;

	/* Listeners poll the entry after the last one filled, so that one needs memory too. */
	while ((backed = load(&ring->shared->backed)) < RING_SIZE && tail + 1 >= backed) {
		uint64_t wanted = MIN(MAX(2 * backed, FIRST_BACKED), RING_SIZE);
		int rc = segment_back(segment, segment_offset(segment, &ring->entries[backed]),
				      (wanted - backed) * sizeof(struct pair));

		if (rc < 0)
			return rc;
		raise_to(&ring->shared->backed, wanted);
	}
	if (backed < RING_SIZE)
		*limit = MIN(*limit, backed - 1);
	return 0;
}

int ring_open(struct client *self, const struct name_place *place, struct ring *ring)
{
	struct channel_entry *shared = place->entry;
	uint64_t limit = 0;
	void *entries;
	int rc = arena_provide(&self->segment, &shared->ring, RING_BYTES, ARENA_SPARSE, &entries);

	if (rc < 0)
		return rc;
	*ring = (struct ring){ self, shared, entries, place->number };
	return ring_back(ring, 0, &limit);
}

bool ring_is_filled(const struct ring *ring, uint64_t position)
{
	uint64_t backed = load(&ring->shared->backed);
	union tag tag;

	if (backed < RING_SIZE && position >= backed)
		return false;
	tag.bits = load(&ring_entry(ring, position)->version); /* publish:B */
	return (int32_t)((uint32_t)tag.lap - lap_of(position)) >= 0;
}

int ring_tail(const struct ring *ring, uint64_t known, uint64_t *tail)
{
	uint64_t head = load(&ring->shared->head);
	/* Everything below `low` is filled, and `high` has been seen unfilled. */
	uint64_t low = MAX(known, head), high = low;

	if (low > POSITION_MAX)
		return fail_damaged("a channel has had more posts than it could have");
	for (uint64_t step = 1; ring_is_filled(ring, high); step *= 2) {
		if (high - head >= RING_SIZE) {
			if (load(&ring->shared->head) == head)
				return fail_damaged("a ring is more than a lap ahead of its head");
			head = load(&ring->shared->head);
			high = MAX(high, head - 1);
			step = 1;
		}
		low = high + 1;
		high += step;
	}
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (ring_is_filled(ring, middle))
			low = middle + 1;
		else
			high = middle;
	}
	*tail = high;
	return 0;
}

int ring_listen(const struct ring *ring, struct channel_seat *seat, uint64_t listener,
		uint64_t *tail)
{
	int rc = ring_tail(ring, 0, tail);

	if (rc < 0)
		return rc;
	/* A provisional cursor holds back later surveys; the second tail is past earlier ones. */
	store(&seat->cursor, *tail);
	for (int pin = 0; pin < PIN_COUNT; pin++)
		store(&seat->pins[pin], 0);
	store(&seat->listener, listener);
	full_fence(); /* join:A */
	return ring_tail(ring, *tail, tail);
}

int ring_survey(const struct ring *ring, uint64_t known, struct survey *survey)
{
	struct seat_walk walk = ring_seats(ring);
	struct channel_seat *seat;
	uint64_t tail, oldest;
	int rc = ring_tail(ring, known, &tail);

	if (rc < 0)
		return rc;
	raise_to(&ring->shared->head, tail);
	full_fence(); /* join:B */
	*survey = (struct survey){ .tail = tail, .slowest = tail };
	oldest = ring_release_limit(ring, tail);
	for_each_seat(seat, walk) {
		uint64_t listener = load(&seat->listener);
		uint64_t cursor = load(&seat->cursor); /* pass:B */
		bool lossy = listener_is_lossy(listener);

		/* The maker of an inbox can die with a listener set that is not the seat's owner.
		 */
		if (!listener || listener_id(listener) != load(&seat->seat.owner) ||
		    cursor >= (lossy ? oldest : survey->slowest) ||
		    !client_is_alive(ring->self, listener_id(listener)))
			continue;
		oldest = MIN(oldest, cursor);
		if (!lossy)
			*survey = (struct survey){ tail, cursor, seat, listener };
	}
	if (walk.error)
		return walk.error;
	/* What has been lapped is out of every listener's reach. */
	raise_to(&ring->shared->released, MAX(oldest + RING_SIZE, tail) - RING_SIZE); /* reuse:A */
	return 0;
}
