/* Posting invalidations: plain ones, and those around a change. */
#include "cache/brackets.h"
#include "cache/cache.h"

/* These three run under the post mutex. */
static int post(struct shmbus_cache *cache, uint64_t subject)
{
	return shmbus_post(cache->poster, &subject, sizeof(subject), 0);
}

static int begin(struct shmbus_cache *cache, uint64_t subject)
{
	struct bracket *bracket;
	int rc = bracket_set(&cache->member, subject, &bracket);

	if (rc < 0)
		return rc;
	rc = post(cache, subject);
	if (rc < 0)
		store(&bracket->holder, 0);
	cache->brackets += rc == 0;
	return rc;
}

/* After an error the bracket still stands, so nothing stale is served. */
static int end(struct shmbus_cache *cache, uint64_t subject)
{
	struct bracket *bracket;
	int rc = bracket_find_own(&cache->member, subject, &bracket);

	if (rc == 0)
		rc = post(cache, subject);
	if (rc < 0)
		return rc;
	store(&bracket->holder, 0);
	cache->brackets--;
	return 0;
}

static int act(struct shmbus_cache *cache, int (*action)(struct shmbus_cache *, uint64_t),
	       enum shmbus_scope scope, const void *bytes, size_t size)
{
	uint64_t subject = SUBJECT_EVERYTHING;
	int rc = cache_check_usable(cache);

	if (rc < 0)
		return rc;
	if (scope != SHMBUS_EVERYTHING) {
		if ((scope != SHMBUS_KEY && scope != SHMBUS_TAG) || (size && !bytes))
			return fail_literal(-EINVAL,
					    "the scope is unknown, or its subject is NULL");
		subject = subject_of(scope == SHMBUS_KEY ? SUBJECT_KEY : SUBJECT_TAG, bytes, size);
	}
	pthread_mutex_lock(&cache->post_mutex);
	rc = action(cache, subject);
	pthread_mutex_unlock(&cache->post_mutex);
	return rc;
}

int shmbus_cache_invalidate(struct shmbus_cache *cache, enum shmbus_scope scope,
			    const void *subject, size_t size)
{
	return act(cache, post, scope, subject, size);
}

int shmbus_cache_begin(struct shmbus_cache *cache, enum shmbus_scope scope, const void *subject,
		       size_t size)
{
	return act(cache, begin, scope, subject, size);
}

int shmbus_cache_end(struct shmbus_cache *cache, enum shmbus_scope scope, const void *subject,
		     size_t size)
{
	return act(cache, end, scope, subject, size);
}
