#include "sqlite/request.h"

#include "os/arguments.h"

static int encode_statement(struct encoder *request, const struct shmbus_statement *statement)
{
	if (!statement->sql || (statement->parameter_count && !statement->parameters))
		return fail(-EINVAL, "a statement's SQL or its parameters are NULL");
	encode_text(request, statement->sql);
	encode_integer(request, (int64_t)statement->parameter_count);
	for (size_t i = 0; i < statement->parameter_count && !request->error; i++) {
		struct shmbus_value value = statement->parameters[i];

		if ((unsigned)value.type > SHMBUS_BLOB ||
		    (value.type >= SHMBUS_TEXT && value.size && !value.blob))
			return fail(-EINVAL, "parameter %zu has an unknown type, or no data",
				    i + 1);
		encode(request, value);
	}
	return 0;
}

int request_options(const struct shmbus_call_options *given, struct shmbus_call_options *options)
{
	int rc = options_copy(options, sizeof(*options), given);

	options->size = sizeof(*options);
	options->flags |= SHMBUS_IDEMPOTENT;
	return rc;
}

int request_encode(struct shmbus_db *db, enum request_kind kind,
		   const struct shmbus_statement *statements, size_t count)
{
	int rc = 0;

	if (!db || (count && !statements))
		return fail(-EINVAL, "the database or its statements are NULL");
	db->request.size = 0;
	db->request.error = 0;
	encode_integer(&db->request, FORMAT_VERSION);
	encode_integer(&db->request, kind);
	for (size_t i = 0; i < count && rc == 0; i++)
		rc = encode_statement(&db->request, &statements[i]);
	return rc < 0 ? rc : encoder_result(&db->request, "the request");
}

int request_send(struct shmbus_db *db, const struct shmbus_call_options *options,
		 struct shmbus_reply *reply, struct shmbus_outcome *outcome)
{
	int rc = shmbus_call(db->caller, db->request.data, db->request.size, options, reply);

	if (rc == 0)
		return outcome_read(&db->outcome, reply->data, reply->size, outcome);
	if (rc != -EREMOTEIO)
		return rc;
	if (reply->status < 0)
		return reply->status == -EAGAIN ? -EBUSY : reply->status;
	outcome->sqlite_code = reply->status;
	return rc;
}

/* The handle keeps a copy, since the caller's may be the last outcome's. */
static int choose_key(struct shmbus_db *db, struct shmbus_call_options *options)
{
	size_t length = options->key ? strnlen(options->key, sizeof(db->key)) : 0;
	int rc = options->key ? 0 : shmbus_key_make(db->key);

	if (rc < 0 || length == sizeof(db->key))
		return rc;
	if (options->key)
		memmove(db->key, options->key, length + 1);
	options->key = db->key;
	return 0;
}

static int ask(struct shmbus_db *db, enum request_kind kind,
	       const struct shmbus_statement *statements, size_t count, const char *key,
	       const struct shmbus_call_options *given, struct shmbus_outcome *told)
{
	struct shmbus_outcome outcome = {};
	struct shmbus_call_options options;
	struct shmbus_reply reply;
	int rc = request_options(given, &options);

	if (kind != REQUEST_EXECUTE)
		options.key = key;
	else if (options.key)
		kind = REQUEST_EXECUTE_KEYED;
	if (rc == 0)
		rc = request_encode(db, kind, statements, count);
	if (rc == 0 && kind != REQUEST_QUERY)
		rc = choose_key(db, &options);
	outcome.key = options.key;
	if (rc == 0)
		rc = request_send(db, &options, &reply, &outcome);
	if (told)
		*told = outcome;
	return rc;
}

int shmbus_db_execute(struct shmbus_db *db, const struct shmbus_statement *statements, size_t count,
		      const struct shmbus_call_options *options, struct shmbus_outcome *outcome)
{
	return ask(db, REQUEST_EXECUTE, statements, count, NULL, options, outcome);
}

int shmbus_db_query(struct shmbus_db *db, const struct shmbus_statement *statements, size_t count,
		    const struct shmbus_call_options *options, struct shmbus_outcome *outcome)
{
	return ask(db, REQUEST_QUERY, statements, count, NULL, options, outcome);
}

int shmbus_db_lookup(struct shmbus_db *db, const char *key,
		     const struct shmbus_call_options *options, struct shmbus_outcome *outcome)
{
	return ask(db, REQUEST_LOOKUP, NULL, 0, key ? key : "", options, outcome);
}
