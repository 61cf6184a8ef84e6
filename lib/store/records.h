/* Records: finding one, reading it, and taking a free one. See layout.h. */
#ifndef STORE_RECORDS_H
#define STORE_RECORDS_H

#include "store/layout.h"

/* 128 B to 512 KiB by twos, and then one for the largest key and value. */
static inline uint32_t record_class_size(unsigned size_class)
{
	return size_class < RECORD_CLASSES - 1 ? 128u << size_class
					       : (uint32_t)(SHMBUS_STORE_VALUE_MAX + KIB);
}

unsigned record_class_for(size_t key_size, size_t size);

/* What a live cell refers to. Any of it may be changing until record_is_intact() has passed. */
struct record_view {
	struct record *record;
	uint64_t version;
	uint32_t key_size;
	uint32_t size;
};

static inline bool record_is_intact(const struct record_view *view)
{
	load_fence();
	return load(&view->record->version) == view->version; /* record:B */
}

/* -EAGAIN if the record has been reused, or else the store is damaged. */
static inline int record_view(struct segment *segment, struct pair_value cell,
			      struct record_view *view)
{
	union reference reference = { cell.value };
	uint32_t room = record_class_size(reference.size_class);
	struct record *record =
		segment_at(segment, (uint64_t)reference.record * CACHE_LINE, room, 1);

	if (unlikely(!record))
		return -EUCLEAN;
	*view = (struct record_view){ record, cell.version, load32(&record->key_size),
				      load32(&record->size) };
	return likely(view->key_size <= SHMBUS_NAME_MAX && view->size <= SHMBUS_STORE_VALUE_MAX &&
		      offsetof(struct record, bytes) + view->key_size + view->size <= room)
		       ? 0
		       : -EAGAIN;
}

/* `hint`, if not 0, is a reference to one that is likely to be free. */
int record_take(const struct ring *log, unsigned size_class, uint64_t hint, struct record **record);

/* For its writer, once its change has been applied or has failed. NULL is ignored. */
void record_let_go(struct record *record);

#endif
