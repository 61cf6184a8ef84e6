#include "cache/items.h"

#include "os/error.h"

#include <pthread.h>
#include <stdlib.h>

/* Of the limit, this part is left for garbage. */
#define GARBAGE_DIVISOR 16
/* The allocator's own, and the table's buckets. For a tag, its record and its node too. */
#define ITEM_UPKEEP 64
#define TAG_UPKEEP 64

struct tag {
	uint64_t subject;
	struct cds_list_head links;
};

struct tag_link {
	struct cds_list_head link;
	struct tag *tag;
	struct item *item;
};

static void watch_forks(void)
{
	pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, urcu_bp_after_fork_child);
}

int items_begin(struct items *items, uint64_t max_bytes)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_forks);
	*items = (struct items){
		/* The keeper resizes it. Left to itself it would start a thread that no close ends.
		 */
		.table = cds_lfht_new_flavor(FIRST_BUCKETS, FIRST_BUCKETS, 0, 0, &urcu_bp_flavor,
					     NULL),
		.all = CDS_LIST_HEAD_INIT(items->all),
		.max_bytes = max_bytes - max_bytes / GARBAGE_DIVISOR,
		.garbage = CDS_LIST_HEAD_INIT(items->garbage),
	};
	return items->table ? 0 : fail_no_memory();
}

int item_matches(struct cds_lfht_node *node, const void *wanted)
{
	const struct item_key *key = wanted;
	const struct item *item = item_of(node);

	/* A value that is not in a CPU cache is then fetched along with its key, not after it. */
	/* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): the table passes no NULL node. */
	prefetch_for_read(item->bytes + key->size);
	prefetch_for_read(item->bytes + item->key_size + item->size);
	return item->key_size == key->size &&
	       (!key->size || memcmp(item->bytes, key->bytes, key->size) == 0);
}

static struct tag_link *links_of(struct item *item)
{
	return (struct tag_link *)item - item->tag_count;
}

static uint64_t allocation_of(size_t key_size, size_t size, uint32_t tags)
{
	return tags * sizeof(struct tag_link) + sizeof(struct item) + key_size + size + 1;
}

static uint64_t cost_of(size_t key_size, size_t size, uint32_t tags)
{
	return allocation_of(key_size, size, tags) + ITEM_UPKEEP + (uint64_t)tags * TAG_UPKEEP;
}

struct item *item_make(const struct items *items, const struct item_draft *draft)
{
	size_t key_size = draft->key.size, size = draft->value->size;
	struct tag_link *links = cost_of(key_size, size, draft->tag_count) <= items->max_bytes
					 ? malloc(allocation_of(key_size, size, draft->tag_count))
					 : NULL;
	struct item *item;

	if (!links)
		return NULL;
	memset(links, 0, draft->tag_count * sizeof(*links));
	item = (struct item *)(links + draft->tag_count);
	*item = (struct item){ .tag_count = draft->tag_count,
			       .subject = draft->key.subject,
			       .expires = draft->expires,
			       .key_size = key_size,
			       .size = size };
	if (key_size)
		memcpy(item->bytes, draft->key.bytes, key_size);
	memcpy(item->bytes + key_size, draft->value->data, size + 1);
	return item;
}

void item_free(struct item *item)
{
	if (item)
		free(links_of(item));
}

static void unlink_tags(struct items *items, struct item *item)
{
	for (struct tag_link *link = links_of(item); link < (struct tag_link *)item && link->tag;
	     link++) {
		cds_list_del(&link->link);
		if (cds_list_empty(&link->tag->links))
			tree_delete(&items->tags, link->tag);
	}
}

static bool link_tags(struct items *items, struct item *item, const uint64_t *subjects)
{
	for (struct tag_link *link = links_of(item); link < (struct tag_link *)item;
	     link++, subjects++) {
		struct tag *tag = tree_find(&items->tags, *subjects);

		if (!tag && (tag = tree_add(&items->tags, *subjects, sizeof(*tag))))
			CDS_INIT_LIST_HEAD(&tag->links);
		if (!tag)
			return false;
		*link = (struct tag_link){ .tag = tag, .item = item };
		cds_list_add(&link->link, &tag->links);
	}
	return true;
}

/* Under the read lock. */
static void drop(struct items *items, struct item *item)
{
	uint64_t cost = cost_of(item->key_size, item->size, item->tag_count);

	cds_lfht_del(items->table, &item->node);
	unlink_tags(items, item);
	cds_list_move(&item->link, &items->garbage);
	items->count--;
	items->bytes -= cost;
	items->garbage_bytes += cost;
}

static struct item *first_item(struct items *items)
{
	return cds_list_first_entry(&items->all, struct item, link);
}

/* One that has been used since the hand last passed it is spared, but for one round only. */
static void make_room(struct items *items, uint64_t cost)
{
	for (size_t chances = items->count; items->bytes + cost > items->max_bytes;) {
		struct item *item = first_item(items);

		if (chances && load32(&item->was_used)) {
			chances--;
			store32(&item->was_used, false);
			cds_list_del(&item->link);
			cds_list_add_tail(&item->link, &items->all);
		} else {
			drop(items, item);
			items->evictions++;
		}
	}
}

void items_add(struct items *items, struct item *item, const uint64_t *tags)
{
	struct item_key key = { item->subject, item->bytes, item->key_size };
	uint64_t cost = cost_of(item->key_size, item->size, item->tag_count);
	struct item *old;

	if (!link_tags(items, item, tags)) {
		unlink_tags(items, item);
		item_free(item);
		return;
	}
	urcu_bp_read_lock();
	old = items_find(items, &key);
	if (old)
		drop(items, old);
	make_room(items, cost);
	cds_list_add_tail(&item->link, &items->all);
	items->count++;
	items->bytes += cost;
	sanitizer_release(&item->node);
	cds_lfht_add(items->table, subject_hash(item->subject), &item->node);
	urcu_bp_read_unlock();
}

static int has_subject(struct cds_lfht_node *node, const void *subject)
{
	return item_of(node)->subject == *(const uint64_t *)subject;
}

static struct item *find_any(struct items *items, uint64_t subject)
{
	struct cds_lfht_iter place;
	struct tag *tag;

	if (subject_kind(subject) == SUBJECT_KEY) {
		cds_lfht_lookup(items->table, subject_hash(subject), has_subject, &subject, &place);
		return item_of(cds_lfht_iter_get_node(&place));
	}
	if (subject_kind(subject) != SUBJECT_TAG)
		return items->count ? first_item(items) : NULL;
	tag = tree_find(&items->tags, subject);
	return tag ? cds_list_first_entry(&tag->links, struct tag_link, link)->item : NULL;
}

void items_drop(struct items *items, uint64_t subject)
{
	urcu_bp_read_lock();
	for (struct item *item; (item = find_any(items, subject));)
		drop(items, item);
	urcu_bp_read_unlock();
}

void items_take_garbage(struct items *items, bool at_all, struct cds_list_head *garbage)
{
	if (!at_all && items->garbage_bytes <= items->max_bytes / GARBAGE_DIVISOR)
		return;
	cds_list_splice(&items->garbage, garbage);
	CDS_INIT_LIST_HEAD(&items->garbage);
	items->garbage_bytes = 0;
}

void garbage_free(struct cds_list_head *garbage)
{
	struct item *item, *next;

	if (!cds_list_empty(garbage))
		urcu_bp_synchronize_rcu();
	sanitizer_acquire(&urcu_bp_flavor);
	cds_list_for_each_entry_safe(item, next, garbage, link)
		item_free(item);
}

void items_end(struct items *items)
{
	if (!items->table)
		return;
	items_drop(items, SUBJECT_EVERYTHING);
	garbage_free(&items->garbage);
	cds_lfht_destroy(items->table, NULL);
}
