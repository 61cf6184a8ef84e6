/* A get that must catch up, share another thread's load, or load. */
#include "cache/brackets.h"
#include "cache/keeper.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

/* A waiter's result when the load may be older than its get. No caller sees this. */
#define NOT_SHARED 1

struct waiter {
	struct cds_list_head link;
	struct shmbus_buffer *value;
	sem_t done;
	int result;
	char error[256];
};

/* With the mutex held, which it is again afterwards. */
static int share(struct shmbus_cache *cache, struct shmbus_load *load, struct shmbus_buffer *value)
{
	struct waiter waiter = { .value = value };

	sem_init(&waiter.done, 0, 0);
	cds_list_add(&waiter.link, &load->waiters);
	pthread_mutex_unlock(&cache->mutex);
	while (sem_wait(&waiter.done) < 0)
		;
	pthread_mutex_lock(&cache->mutex);
	cache->counts[COUNT_MISSES] += waiter.result < 0;
	if (waiter.result == 0)
		tally_add(&cache->hits);
	return waiter.result < 0 ? fail(waiter.result, "%s", waiter.error) : waiter.result;
}

static void tell_waiters(struct shmbus_load *load, int result)
{
	struct waiter *waiter, *next;

	cds_list_for_each_entry_safe(waiter, next, &load->waiters, link) {
		waiter->result =
			result ? result
			       : buffer_set(waiter->value, load->value->data, load->value->size);
		if (waiter->result < 0)
			snprintf(waiter->error, sizeof(waiter->error), "%s", shmbus_last_error());
		sem_post(&waiter->done);
	}
}

static int call_loader(struct shmbus_load *load, shmbus_load_fn *function, void *context)
{
	int rc;

	error_set_literal("");
	rc = buffer_set(load->value, "", 0);
	if (rc == 0)
		rc = function(context, load->draft.key.bytes, load->draft.key.size, load);
	if (rc == 0)
		rc = load->error;
	if (rc > 0 || (rc < 0 && !*shmbus_last_error()))
		return fail(rc < 0 ? rc : -EIO, "the load function failed with %d", rc);
	return rc;
}

static bool is_bracketed(const struct shmbus_cache *cache, const struct item_draft *draft)
{
	for (uint32_t i = 0; i < draft->tag_count; i++)
		if (bracket_stands(&cache->member, draft->tags[i]))
			return true;
	return bracket_stands(&cache->member, draft->key.subject) ||
	       bracket_stands(&cache->member, SUBJECT_EVERYTHING);
}

static struct item *make_item(struct shmbus_cache *cache, struct shmbus_load *load)
{
	if (load->expiry != SHMBUS_FOREVER)
		load->draft.expires = time_after(load->began, load->expiry);
	return load->expiry ? item_make(&cache->items, &load->draft) : NULL;
}

/* True if what it loaded, or its failure, is still current. */
static bool settle(struct shmbus_cache *cache, struct shmbus_load *load, int result)
{
	struct item *item = result == 0 ? make_item(cache, load) : NULL;
	/* Before catching up; see bracket:B. */
	bool is_current = !is_bracketed(cache, &load->draft);
	CDS_LIST_HEAD(garbage);
	char error[256];

	/* Catching up sets the error text, which must stay the load's. */
	snprintf(error, sizeof(error), "%s", result < 0 ? shmbus_last_error() : "");
	pthread_mutex_lock(&cache->mutex);
	is_current = is_current && cache_catch_up(cache) == 0 &&
		     !load_was_overtaken(&cache->loads, load, result < 0);
	loads_remove(&cache->loads, load);
	cache->counts[COUNT_DISCARDS] += result == 0 && !is_current;
	if (item && is_current)
		items_add(&cache->items, item, load->draft.tags);
	else
		item_free(item);
	keeper_note_activity(cache);
	items_take_garbage(&cache->items, false, &garbage);
	pthread_mutex_unlock(&cache->mutex);
	garbage_free(&garbage);
	if (result < 0)
		error_format("%s", error);
	return is_current;
}

void cache_end_load(struct shmbus_cache *cache, struct shmbus_load *load, int result)
{
	bool is_shared = settle(cache, load, result) && load->expiry && result <= 0;

	tell_waiters(load, is_shared ? result : NOT_SHARED);
	free(load->draft.tags);
}

/* With the mutex held. Here NOT_SHARED means that `load` has begun. */
static int find_or_begin(struct shmbus_cache *cache, struct shmbus_load *load, bool can_load)
{
	const struct item_key *key = &load->draft.key;

	/* It shares one load at most, so a stream of invalidations cannot starve it. */
	for (bool may_share = true;; may_share = false) {
		struct shmbus_load *other;
		int rc = cache_catch_up(cache);

		if (rc == 0)
			rc = cache_copy_out(cache, key, load->value);
		if (rc != -ENOENT)
			return rc;
		other = can_load ? loads_find(&cache->loads, key) : NULL;
		if (other && pthread_equal(other->thread, pthread_self()))
			return fail_literal(-EDEADLK, "this thread is loading that key already");
		if (!other || !may_share)
			break;
		rc = share(cache, other, load->value);
		if (rc != NOT_SHARED)
			return rc;
	}
	cache->counts[COUNT_MISSES]++;
	if (!can_load)
		return fail_literal(-ENOENT, "the key is not in the cache");
	return loads_add(&cache->loads, load) < 0 ? -ENOMEM : NOT_SHARED;
}

int cache_get_slowly(struct shmbus_cache *cache, const struct item_key *key,
		     shmbus_load_fn *function, void *context, struct shmbus_buffer *value)
{
	/* Its own buffer, since the key may lie in the caller's, and the function may use that too.
	 */
	struct shmbus_buffer loaded = {};
	struct shmbus_load load = { .draft = { .key = *key, .value = &loaded },
				    .value = value,
				    .expiry = cache->expiry };
	int rc;

	pthread_mutex_lock(&cache->mutex);
	rc = find_or_begin(cache, &load, function);
	pthread_mutex_unlock(&cache->mutex);
	if (rc != NOT_SHARED)
		return rc;
	load.value = &loaded;
	rc = call_loader(&load, function, context);
	cache_end_load(cache, &load, rc);
	if (rc == 0)
		rc = buffer_set(value, loaded.data, loaded.size);
	free(loaded.data);
	return rc;
}
