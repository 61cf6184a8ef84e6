#include "store/log.h"

#include "os/error.h"

#include <string.h>

static void raise_pair(struct pair *pair, struct pair_value to)
{
	struct pair_value seen;

	while ((seen = pair_load(pair)).version < to.version && !pair_cas(pair, seen, to))
		;
}

int log_apply_change(struct client *self, uint64_t version, const struct change_header *change)
{
	struct store_root *root = store_root(self);

	if (change->kind == CHANGE_CLEAR) {
		raise_to(&root->cleared_at, version + 1);
	} else {
		struct pair *cell =
			segment_at(&self->segment, change->cell, sizeof(*cell), sizeof(*cell));

		if (!cell)
			return -EUCLEAN;
		raise_pair(cell, (struct pair_value){ version + 1, change->reference });
	}
	raise_pair(&root->totals, (struct pair_value){ version + 1, change->totals }); /* apply:A */
	return 0;
}

int log_apply(const struct ring *log, uint64_t version)
{
	struct pair_value entry = pair_load(ring_entry(log, version)); /* publish:B */
	union location location = { entry.value };
	union tag tag = { entry.version };
	struct change_header change;
	const void *payload = tag.lap == lap_of(version) && tag.kind == KIND_STORED
				      ? segment_at(&log->self->segment,
						   (uint64_t)location.offset * PAYLOAD_ALIGNMENT,
						   sizeof(change), 1)
				      : NULL;

	if (payload)
		copy_unstable(&change, payload, sizeof(change));
	load_fence();
	/* While it is unapplied it is the last post, whose payload is not reused. */
	if (load(&store_root(log->self)->totals.version) != version)
		return 0;
	return payload ? log_apply_change(log->self, version, &change)
		       : fail_damaged("the store's log has a post that is no change");
}

int log_read(const struct shmbus_message *message, struct change_header *header,
	     struct shmbus_change *change)
{
	const char *key = (const char *)message->data + sizeof(*header);
	size_t new_at, old_at;

	*header = (struct change_header){};
	if (message->size >= sizeof(*header))
		memcpy(header, message->data, sizeof(*header));
	new_at = change_part_size(header->key_size);
	old_at = new_at + change_part_size(header->new_size);
	if (message->size < sizeof(*header) + old_at + change_part_size(header->old_size) ||
	    key[header->key_size] || header->kind > CHANGE_CLEAR)
		return fail_damaged("a change in the store's log is not whole");
	*change = (struct shmbus_change){ .key = header->kind == CHANGE_CLEAR ? NULL : key,
					  .version = message->sequence,
					  .writer = message->sender };
	if (header->kind == CHANGE_SET)
		change->new_value = (struct shmbus_payload){ key + new_at, header->new_size };
	if (header->has_old)
		change->old_value = (struct shmbus_payload){ key + old_at, header->old_size };
	return 0;
}
