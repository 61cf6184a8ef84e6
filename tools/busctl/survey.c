#include "survey.h"

#include "blocking.h"
#include "cli.h"
#include "counters.h"

#include <errno.h>

struct gathering {
	struct shmbus *bus;
	struct survey *survey;
	/* From client id to its row. */
	json_t *peers;
};

/* "since" and "seconds", to the millisecond. */
static void set_age(json_t *row, int64_t since_ns)
{
	int64_t since = since_ns / NS_PER_MILLISECOND, age = g_get_real_time() / 1000 - since;

	json_object_set_new(row, "since", json_real((double)since / 1000));
	json_object_set_new(row, "seconds", json_real((double)MAX(age, 0) / 1000));
}

json_t *survey_peer(const struct shmbus_peer *peer)
{
	json_t *row = json_pack("{so si}", "client", text_id(peer->client), "pid", peer->pid);

	text_set(row, "label", peer->label, strlen(peer->label));
	return row;
}

static void add_peer(void *context, const struct shmbus_peer *peer)
{
	struct gathering *gathering = context;
	json_t *row = survey_peer(peer);

	json_object_update_new(
		row, json_pack("{ss sI sb sb}", "state",
			       peer->flags & SHMBUS_PEER_STOPPED ? "stopped" : "running", "unread",
			       (json_int_t)peer->unread, "local", peer->flags & SHMBUS_PEER_LOCAL,
			       "extended", peer->flags & SHMBUS_PEER_EXTENDED));
	set_age(row, peer->since_ns);
	json_object_set(gathering->peers, text_string(row, "client"), row);
	json_array_append_new(gathering->survey->peers, row);
}

/* Set "client", and what the peers say of it. */
static void set_client(const struct gathering *gathering, json_t *row, uint64_t client)
{
	const json_t *peer;

	json_object_set_new(row, "client", text_id(client));
	peer = json_object_get(gathering->peers, text_string(row, "client"));
	json_object_set(row, "pid", json_object_get(peer, "pid"));
	text_copy(row, peer, "label");
	json_object_set_new(row, "stopped",
			    json_boolean(g_strcmp0(text_string(peer, "state"), "stopped") == 0));
}

static void add_channel(void *context, const struct shmbus_channel_info *channel)
{
	struct gathering *gathering = context;
	json_t *row = json_object(), *listeners = json_array();

	for (uint32_t i = 0; i < channel->listener_count; i++) {
		json_t *listener = json_object();

		set_client(gathering, listener, channel->listeners[i].client);
		json_object_update_new(
			listener, json_pack("{sI sb}", "lag", (json_int_t)channel->listeners[i].lag,
					    "lossy", channel->listeners[i].flags & SHMBUS_LOSSY));
		json_array_append_new(listeners, listener);
	}
	text_set(row, "name", channel->name, strlen(channel->name));
	json_object_update_new(
		row, json_pack("{sI sI si so}", "posts",
			       (json_int_t)(channel->next_sequence - channel->first_sequence),
			       "capacity", (json_int_t)channel->capacity, "post_only",
			       channel->post_only_count, "listeners", listeners));
	json_array_append_new(gathering->survey->channels, row);
}

static void add_leader(struct gathering *gathering, const struct shmbus_request_info *request)
{
	struct shmbus_leader leader;
	json_t *row;

	if (shmbus_leader_get(gathering->bus, request->name, &leader) < 0 ||
	    leader.token != request->token)
		return;
	row = json_object();
	text_set(row, "name", request->name, strlen(request->name));
	set_client(gathering, row, leader.client);
	json_object_set_new(row, "token", text_id(leader.token));
	text_set(row, "value", leader.value, leader.size);
	set_age(row, request->since_ns);
	json_array_append_new(gathering->survey->leaders, row);
}

static void add_request(void *context, const struct shmbus_request_info *request)
{
	static const char *const states[] = { [SHMBUS_HELD] = "held",
					      [SHMBUS_ORPHANED] = "orphaned",
					      [SHMBUS_PENDING] = "pending" };
	struct gathering *gathering = context;
	json_t *row = json_object();

	text_set(row, "name", request->name, strlen(request->name));
	json_object_update_new(row,
			       json_pack("{ss ss}", "state", states[request->state], "mode",
					 request->mode == SHMBUS_SHARED ? "shared" : "exclusive"));
	set_client(gathering, row, request->client);
	json_object_update_new(row, json_pack("{si so?}", "pid", request->pid, "token",
					      request->token ? text_id(request->token) : NULL));
	set_age(row, request->since_ns);
	json_array_append_new(gathering->survey->locks, row);
	if (request->state == SHMBUS_HELD && request->mode == SHMBUS_EXCLUSIVE)
		add_leader(gathering, request);
}

static struct survey empty_survey(void)
{
	return (struct survey){ json_array(), json_array(), json_array(), json_array(),
				json_array(), json_array(), json_array(), json_array() };
}

int survey_take(struct shmbus *bus, enum survey_part parts, struct survey *survey)
{
	struct gathering gathering = { bus, survey, json_object() };
	int rc;

	*survey = empty_survey();
	rc = shmbus_peers(bus, add_peer, &gathering);
	if (rc == 0 && parts & SURVEY_CHANNELS)
		rc = shmbus_channel_query(bus, add_channel, &gathering);
	if (rc == 0 && parts & SURVEY_LOCKS)
		rc = shmbus_lock_query(bus, add_request, &gathering);
	if (rc == 0 && parts & SURVEY_COUNTERS)
		rc = counters_take(bus, survey);
	json_decref(gathering.peers);
	blocking_explain(survey);
	return rc;
}

int survey_look(enum survey_part parts, struct survey *survey)
{
	struct shmbus *bus;
	int rc = open_bus(SHMBUS_INSPECT, &bus);

	if (rc == 0)
		rc = survey_take(bus, parts, survey);
	else
		*survey = empty_survey();
	shmbus_close(bus);
	return rc;
}

void survey_free(struct survey *survey)
{
	json_decref(survey->peers);
	json_decref(survey->channels);
	json_decref(survey->locks);
	json_decref(survey->leaders);
	json_decref(survey->cycles);
	json_decref(survey->services);
	json_decref(survey->caches);
	json_decref(survey->store);
	*survey = (struct survey){};
}

json_t *survey_listeners(const struct survey *survey)
{
	json_t *rows = json_array(), *channel;
	size_t i;

	json_array_foreach(survey->channels, i, channel) {
		const json_t *listeners = json_object_get(channel, "listeners");
		size_t count =
			MAX(json_array_size(listeners), text_integer(channel, "post_only") > 0);

		for (size_t j = 0; j < count; j++) {
			json_t *row = json_copy(channel);

			json_object_update(row, json_array_get(listeners, j));
			json_array_append_new(rows, row);
		}
	}
	return rows;
}
