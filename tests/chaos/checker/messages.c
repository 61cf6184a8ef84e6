/* One order, and no loss, duplicate, echo or history. */
#include "checker.h"

#include <inttypes.h>

/* One handle's time as a listener, or a client's as a recipient. */
struct session {
	unsigned worker;
	uint64_t object;
	uint64_t opening_at;
	uint64_t listening_at;
	uint64_t drained_at;
	bool may_miss;
	uint64_t missed;
	/* The posts that it got, in order. */
	GPtrArray *posts;
	uint64_t last_number;
	uint64_t next_form;
};

struct post {
	unsigned worker;
	uint64_t object;
	uint64_t first_number;
	uint64_t count;
	uint64_t form;
	uint64_t began_at;
	/* NEVER if its sender was killed meanwhile. */
	uint64_t ended_at;
	bool failed;
	/* 0 until somebody has received it, or its sender has asked. */
	uint64_t sequence;
	const struct session *last_had_by;
};

struct traffic {
	const struct round *round;
	/* For each worker, by serial. */
	GPtrArray **by_serial;
	/* From a channel or a recipient to its posts, which it owns, by the time that they began.
	 */
	GHashTable *by_object;
	struct totals *totals;
};

#define POST "post %#" PRIx64 " to %" PRIu64

static GPtrArray *posts_to(struct traffic *traffic, uint64_t object)
{
	GPtrArray *posts = g_hash_table_lookup(traffic->by_object, (void *)object);

	if (!posts)
		g_hash_table_insert(traffic->by_object, (void *)object,
				    posts = g_ptr_array_new_with_free_func(g_free));
	return posts;
}

static void gather_posts(struct traffic *traffic, unsigned worker)
{
	struct post *post = NULL;

	traffic->by_serial[worker] = g_ptr_array_new();
	FOR_EACH_RECORD(record, &traffic->round->histories[worker]) {
		if (record->kind == POSTING) {
			post = g_new(struct post, 1);
			*post = (struct post){ worker,           record->object, record->a,
					       record->b,        record->c,      record->time,
					       .ended_at = NEVER };
			g_ptr_array_add(posts_to(traffic, post->object), post);
			for (uint64_t i = 0; i < post->count; i++)
				g_ptr_array_add(traffic->by_serial[worker], post);
		} else if (record->kind == POSTED && post) {
			post->ended_at = record->time;
			post->failed = record->a != 0;
			post->sequence = record->b;
			traffic->totals->posts += !post->failed;
		}
	}
}

static void check_delivery(struct traffic *traffic, struct session *session,
			   const struct record *record)
{
	uint64_t number = record->a, worker = number >> SERIAL_BITS,
		 serial = number % (1u << SERIAL_BITS);
	GPtrArray *had = session->posts;
	const struct post *last = had->len ? had->pdata[had->len - 1] : NULL;
	struct post *post;

	PROMISE(worker < traffic->round->count && serial < traffic->by_serial[worker]->len,
		POST " was never made", number, session->object);
	post = traffic->by_serial[worker]->pdata[serial];
	PROMISE(post->object == session->object, POST " went astray", number, post->object);
	PROMISE(!post->failed, POST " failed, and yet arrived", number, post->object);
	PROMISE(worker != session->worker || post->object >= CHANNELS, POST " was echoed", number,
		post->object);
	PROMISE(post->ended_at > session->opening_at, POST " reached a later listener", number,
		post->object);
	PROMISE(record->c == traffic->round->histories[worker].client, POST " has the wrong sender",
		number, post->object);
	PROMISE(session->next_form == post->form, POST " changed its form", number, post->object);
	session->next_form = 0;
	PROMISE(!post->sequence || post->sequence == record->b, POST " has two places in the order",
		number, post->object);
	post->sequence = record->b;
	if (last && session->last_number + 1 < last->first_number + last->count)
		PROMISE(number == session->last_number + 1, POST " broke into a batch", number,
			post->object);
	else
		PROMISE(number == post->first_number && (!last || last->sequence < post->sequence),
			POST " came twice or out of order", number, post->object);
	if (post != last)
		g_ptr_array_add(had, post);
	session->last_number = number;
	traffic->totals->deliveries++;
}

static guint first_begun_after(const GPtrArray *posts, uint64_t time)
{
	guint low = 0, high = posts->len;

	while (low < high) {
		guint middle = (low + high) / 2;

		if (((const struct post *)posts->pdata[middle])->began_at > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* It is owed each post made while it listened, up to when it last found none or began a later
 * one's. */
static void end_session(struct traffic *traffic, struct session *session)
{
	const GPtrArray *posts = posts_to(traffic, session->object);
	uint64_t until = session->drained_at, absent = 0;

	if (!session->posts)
		return;
	for (guint i = 0; i < session->posts->len; i++) {
		struct post *post = session->posts->pdata[i];

		post->last_had_by = session;
		until = MAX(until, post->began_at);
	}
	for (guint i = first_begun_after(posts, session->listening_at); i < posts->len; i++) {
		const struct post *post = posts->pdata[i];

		if (post->began_at > until)
			break;
		absent += !post->failed && post->ended_at < until && post->last_had_by != session &&
			  (post->worker != session->worker || post->object >= CHANNELS);
		PROMISE(absent <= session->missed, POST " was lost to worker %u",
			post->first_number, post->object, session->worker);
	}
	for (guint i = 0; i < session->posts->len; i++)
		((struct post *)session->posts->pdata[i])->last_had_by = NULL;
	g_clear_pointer(&session->posts, g_ptr_array_unref);
}

static void check_listener(struct traffic *traffic, unsigned worker)
{
	const struct history *history = &traffic->round->histories[worker];
	struct session sessions[CHANNELS + 1] = {
		[CHANNELS] = { worker, history->client,
			       .posts = history->client ? g_ptr_array_new() : NULL }
	};

	FOR_EACH_RECORD(record, history) {
		struct session *session = &sessions[MIN(record->object, CHANNELS)];

		if (record->kind == OPENING) {
			end_session(traffic, session);
			*session = (struct session){ worker, record->object,
						     .opening_at = record->time };
		} else if (record->kind == LISTENING) {
			session->listening_at = record->time;
			session->may_miss = record->a || record->object == OVERRUN_CHANNEL;
			session->posts = g_ptr_array_new();
		} else if (record->kind == RECEIVED && session->posts) {
			check_delivery(traffic, session, record);
		} else if (record->kind == FORM_SEEN) {
			session->next_form = record->a;
		} else if (record->kind == MISSED) {
			PROMISE(session->may_miss, "worker %u had a gap that nobody asked for",
				worker);
			session->missed += record->a;
			traffic->totals->gaps++;
		} else if (record->kind == DRAINED) {
			session->drained_at = record->a;
		}
	}
	for (int i = 0; i <= CHANNELS; i++)
		end_session(traffic, &sessions[i]);
}

static int by_start(const void *left, const void *right)
{
	uint64_t a = (*(struct post *const *)left)->began_at,
		 b = (*(struct post *const *)right)->began_at;

	return (a > b) - (a < b);
}

static int by_sequence(const void *left, const void *right)
{
	uint64_t a = (*(struct post *const *)left)->sequence,
		 b = (*(struct post *const *)right)->sequence;

	return (a > b) - (a < b);
}

static void sort_by_start(void *, void *posts, void *)
{
	g_ptr_array_sort(posts, by_start);
}

/* No two share a place, and none comes after a post that began only when it had ended. */
static void check_order(void *, void *list, void *)
{
	uint64_t latest_start = 0, last_sequence = 0;
	GPtrArray *posts = list;

	g_ptr_array_sort(posts, by_sequence);
	for (guint i = 0; i < posts->len; i++) {
		const struct post *post = posts->pdata[i];

		if (!post->sequence)
			continue;
		PROMISE(post->sequence > last_sequence && post->ended_at > latest_start,
			POST " is out of order", post->first_number, post->object);
		last_sequence = post->sequence;
		latest_start = MAX(latest_start, post->began_at);
	}
}

void check_messages(const struct round *round, struct totals *totals)
{
	struct traffic traffic = {
		round, g_new(GPtrArray *, round->count),
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref), totals
	};

	for (unsigned worker = 0; worker < round->count; worker++)
		gather_posts(&traffic, worker);
	g_hash_table_foreach(traffic.by_object, sort_by_start, NULL);
	for (unsigned worker = 1; worker < round->count; worker++)
		check_listener(&traffic, worker);
	g_hash_table_foreach(traffic.by_object, check_order, NULL);
	for (unsigned worker = 0; worker < round->count; worker++)
		g_ptr_array_unref(traffic.by_serial[worker]);
	g_free(traffic.by_serial);
	g_hash_table_unref(traffic.by_object);
}
