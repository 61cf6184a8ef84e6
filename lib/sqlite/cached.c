/* A query through a cache: its key is the request, its value the reply, and its tags the tables. */
#include "sqlite/request.h"

struct query {
	struct shmbus_db *db;
	const struct shmbus_call_options *options;
	struct shmbus_outcome *outcome;
};

static int load_reply(void *context, const void *, size_t, struct shmbus_load *load)
{
	struct query *query = context;
	const struct outcome_storage *storage = &query->db->outcome;
	const struct values *values = &storage->values;
	struct shmbus_reply reply;
	size_t may_keep;
	int rc = request_send(query->db, query->options, &reply, query->outcome);

	/* Not shared, since each caller has its own deadline and SQLite's code is not passed on. */
	if (rc < 0 || !values_number(values, storage->extras, 1, &may_keep) || !may_keep)
		shmbus_load_expire(load, 0);
	if (rc < 0)
		return rc;
	for (size_t i = storage->extras + 1; i < values->count; i++)
		shmbus_load_tag(load, values->items[i].text, values->items[i].size);
	return shmbus_load_set(load, reply.data, reply.size);
}

static int get(struct shmbus_db *db, struct shmbus_cache *cache,
	       const struct shmbus_call_options *given, struct shmbus_outcome *outcome)
{
	struct shmbus_call_options options;
	int rc = request_options(given, &options);

	if (rc == 0 && (!cache || strcmp(shmbus_cache_name(cache), db->identity.name) != 0))
		return fail(-EINVAL, "the cache must have the name that shmbus_db_name() gives");
	options.key = NULL;
	if (rc == 0)
		rc = shmbus_cache_get(cache, db->request.data, db->request.size, load_reply,
				      &(struct query){ db, &options, outcome }, &db->cached);
	return rc < 0 ? rc : outcome_read(&db->outcome, db->cached.data, db->cached.size, outcome);
}

int shmbus_db_query_cached(struct shmbus_db *db, struct shmbus_cache *cache,
			   const struct shmbus_statement *statements, size_t count,
			   const struct shmbus_call_options *options, struct shmbus_outcome *told)
{
	struct shmbus_outcome outcome = {};
	int rc = request_encode(db, REQUEST_QUERY_TO_CACHE, statements, count);

	if (rc == 0)
		rc = get(db, cache, options, &outcome);
	if (told)
		*told = outcome;
	return rc;
}
