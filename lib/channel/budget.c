/*
 * A stalled listener must not let one channel use up the memory of the whole bus, so the bytes of
 * a channel's unread payloads are limited. Small and large payloads have a limit each, so that one
 * large message does not hold back the small ones behind it.
 *
 * No running total is kept, since a death could leave it wrong. The ring is measured instead, and
 * what is left of the limit is granted as credit: `allowed` is raised to `spent` plus that much.
 * Credit that a halted sender spent for nothing comes back at the next measurement. Each sender can
 * overshoot by the one block that it is filling.
 */
#include "channel/budget.h"

#define SMALL_LIMIT (4 * MIB)
#define LARGE_LIMIT (2 * SHMBUS_MESSAGE_MAX)

struct measure {
	struct survey survey;
	/* The latest payloads, from `first` on, come to `bytes`. */
	uint64_t first;
	uint64_t bytes;
	/* Whether one before those is unreleased too, and would have passed the ceiling. */
	bool over;
};

static uint64_t footprint(struct pair_value entry, bool large)
{
	union location location = { entry.value };
	union tag tag = { entry.version };

	if (!tag_has_location(tag) || class_is_large(location.size_class) != large)
		return 0;
	return large ? class_size(location.size_class)
		     : roundup((uint64_t)location.size, payload_alignment(location.size));
}

static int measure_ring(struct shmbus_channel *channel, bool large, uint64_t ceiling,
			struct measure *measure)
{
	const struct ring *ring = &channel->ring;
	int rc = ring_survey(ring, channel->sender.next, &measure->survey);
	uint64_t released = load(&ring->shared->released), position, bytes = 0;

	if (rc < 0)
		return rc;
	measure->over = false;
	for (position = measure->survey.tail; position > released; position--) {
		struct pair_value entry = pair_load(ring_entry(ring, position - 1));
		uint64_t size = footprint(entry, large);

		if ((union tag){ entry.version }.lap != lap_of(position - 1))
			break;
		if (bytes + size > ceiling) {
			measure->over = position <= ring_release_limit(ring, measure->survey.tail);
			break;
		}
		bytes += size;
	}
	measure->first = position;
	measure->bytes = bytes;
	return 0;
}

/* Work towards releasing what lies before measure->first: from lossy listeners, by force. */
static int make_way(struct shmbus_channel *channel, const struct measure *measure,
		    struct patience *patience)
{
	const struct survey *survey = &measure->survey;
	uint64_t floor = channel->flags & SHMBUS_OVERRUN ? survey->tail : survey->slowest;

	if (floor < measure->first)
		return pressure_wait(channel, survey, measure->first, patience);
	raise_to(&channel->ring.shared->released, /* reuse:A */
		 MIN(floor, pressure_comfort(survey, measure->first)));
	return 0;
}

static int spend(struct shmbus_channel *channel, unsigned size_class, struct patience *patience)
{
	bool large = class_is_large(size_class);
	struct budget *budget = &channel->ring.shared->budgets[large];
	uint64_t size = class_size(size_class), limit = large ? LARGE_LIMIT : SMALL_LIMIT;
	struct measure measure;
	int rc = 0;

	while (rc == 0) {
		uint64_t spent = load(&budget->spent);

		if (spent > UINT64_MAX / 2)
			return fail_damaged("a channel has posted more bytes than it could have");
		if (spent + size <= load(&budget->allowed)) {
			if (cas(&budget->spent, spent, spent + size))
				return 0;
			continue;
		}
		rc = measure_ring(channel, large, limit - size, &measure);
		if (rc == 0 && measure.over)
			rc = make_way(channel, &measure, patience);
		else if (rc == 0)
			raise_to(&budget->allowed, spent + limit - measure.bytes);
	}
	return rc;
}

/*
 * Small blocks keep their memory for good. So a busy channel backs its whole ring first, or on a
 * small file system they could leave it none.
 */
static void back_ring_if_busy(const struct ring *ring)
{
	uint64_t unused = 0;

	if (load(&ring->shared->budgets[false].spent) > RING_BYTES)
		ring_back(ring, RING_SIZE, &unused);
}

int budget_take_block(struct shmbus_channel *channel, unsigned size_class, uint64_t size,
		      struct patience *patience, struct block *block)
{
	struct measure measure;
	int rc = spend(channel, size_class, patience);

	if (rc == 0)
		back_ring_if_busy(&channel->ring);
	while (rc == 0) {
		rc = block_take(&channel->ring, size_class, size, block);
		if (rc != -ENOSPC)
			return rc;
		/* Before the second try, so that what listeners read meanwhile is not missed. */
		rc = measure_ring(channel, class_is_large(size_class), class_size(size_class) - 1,
				  &measure);
		if (rc < 0)
			return rc;
		block_trim(&channel->ring);
		rc = block_take(&channel->ring, size_class, size, block);
		if (rc != -ENOSPC || !measure.over)
			return rc;
		/* The channel's own unread payloads take up as much as is wanted: wait for them. */
		rc = make_way(channel, &measure, patience);
	}
	return rc;
}
