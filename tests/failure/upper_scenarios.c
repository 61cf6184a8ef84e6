/* Calls, the store and the cache. */
#include "scenario.h"
#include "service.h"
#include "store.h"

STEP(open_both, shmbus_open(NULL, NULL, &f->bus) || shmbus_open(NULL, NULL, &f->peer))

/* Calls */

static int call(struct fixture *f)
{
	struct shmbus_reply reply;
	int rc = call_text(f->caller, "hello", OPTIONS(.order = "k"), &reply);

	must(rc < 0 || is_text(&reply, "hello"));
	return rc;
}

static int call_later(struct fixture *f)
{
	struct shmbus_event event;
	int rc = shmbus_call_async(f->caller, "hello", 5, patiently(&OPTIONS()), NULL);

	if (rc < 0)
		return rc;
	while ((rc = shmbus_next_event(f->bus, &event, PATIENCE)) == -ENOMEM || rc == -ENOSPC)
		;
	must(rc == 0 && (event.error || is_text(event.reply, "hello")));
	return event.error;
}

static const struct shmbus_service echoing = { .size = sizeof(echoing),
					       .handle = echo,
					       .workers = 1 };

STEP(offer, shmbus_serve(f->peer, "s", &echoing, &f->server))
STEP(await_offer, shmbus_leader_watch(f->bus, "s", &f->leader, PATIENCE))
STEP(open_own_caller, shmbus_caller_open(f->bus, "s", &f->caller))
STEP(open_and_call, open_own_caller(f) || call(f))
STEP(call_in_vain, gives(call_text(f->caller, "", OPTIONS(.timeout_ns = 1), NULL), ETIMEDOUT))
STEP(offer_and_call, offer(f) || call(f))

STEP(offer_by_events, shmbus_serve_events(f->peer, "s", NULL, &f->server))
STEP(take_opening, expect_event(f->peer, SHMBUS_EVENT_SERVER_OPEN).server != f->server)
STEP(proceed, shmbus_server_proceed(f->server, NULL))

/* If the failure strikes the server's thread, that closes the term and opens another. */
static int open_term(struct fixture *f)
{
	EVENTUALLY((shmbus_next_event(f->peer, &f->event, 0) == 0 && proceed(f) != 0) ||
		   shmbus_leader_get(f->bus, "s", &f->leader) == 0);
	return !f->leader.token;
}

static int take_request(struct fixture *f)
{
	must(f->caller || open_own_caller(f) == 0);
	start_call(f->caller, "hello", OPTIONS());
	f->event = expect_event(f->peer, SHMBUS_EVENT_REQUEST);
	return 0;
}

static int respond(struct fixture *f)
{
	/* The attempt that failed used its request up, and told the caller why, as text. */
	if (!f->event.request) {
		must(expect_reply(f->bus, "hello", -EREMOTEIO).reply->format == SHMBUS_PLAIN);
		take_request(f);
	}
	return shmbus_respond_as(g_steal_pointer(&f->event.request), SHMBUS_BINARY, "hello", 5);
}

STEP(gets_reply, expect_reply(f->bus, "hello", 0).reply->format != SHMBUS_BINARY)
STEP(serves_a_call, open_term(f) || take_request(f) || respond(f) || gets_reply(f))

/* The store */

static const struct shmbus_store_options watching = { .size = sizeof(watching),
						      .flags = SHMBUS_CHANGES };
static char large[40 * KIB];

static void count_item(void *f, const struct shmbus_item *item)
{
	((struct fixture *)f)->count += item->size == sizeof(large);
}

static int add_one(void *f)
{
	((struct fixture *)f)->count++;
	return 0;
}

static int peer_gets_one_change(struct fixture *f)
{
	struct shmbus_change change;

	return shmbus_store_receive(f->peers_store, &change, 0) ||
	       shmbus_store_receive(f->peers_store, &change, 0) != -EAGAIN;
}

STEP(open_own_store, shmbus_store_open(f->bus, NULL, &f->store))
STEP(watch_store, shmbus_store_open(f->peer, &watching, &f->peers_store))
STEP(set_value, shmbus_store_set(f->store, "k", large, sizeof(large), NULL, 0, NULL))
STEP(get_value, shmbus_store_get(f->store, "k", &(struct shmbus_item){}))
STEP(delete_value, shmbus_store_delete(f->store, "k", NULL, 0))
STEP(list_values, shmbus_store_list(f->store, count_item, f))
STEP(begin_intention, shmbus_epoch_begin(f->store, "e", 0, &f->intention))
STEP(apply_intention, shmbus_epoch_apply(f->store, "e", f->intention, 0, add_one, f))
STEP(get_intention, shmbus_epoch_get(f->store, "e", &f->intention))
STEP(counted_one, f->count != 1)

/* The cache */

static int load_large(void *, const void *key, size_t size, struct shmbus_load *load)
{
	shmbus_load_tag(load, key, size);
	return shmbus_load_set(load, large, sizeof(large));
}

static const struct shmbus_cache_options writing = { .size = sizeof(writing),
						     .flags = SHMBUS_INVALIDATE_ONLY };

STEP(open_own_cache, shmbus_cache_open(f->bus, "c", NULL, &f->cache))
STEP(open_to_invalidate, shmbus_cache_open(f->bus, "c", &writing, &f->cache))
STEP(get_cached, shmbus_cache_get(f->cache, "k", 1, load_large, NULL, &f->value))
STEP(got_large, f->value.size != sizeof(large))
STEP(begin_load, shmbus_load_begin(f->cache, "k", 1, &f->load))

static int fill_and_end_load(struct fixture *f)
{
	int rc = f->load ? 0 : begin_load(f);

	if (rc == 0)
		rc = shmbus_load_tag(f->load, "k", 1);
	if (rc == 0)
		rc = shmbus_load_set(f->load, large, sizeof(large));
	shmbus_load_end(g_steal_pointer(&f->load));
	return rc;
}

/* An end that has no memory keeps nothing, so the get may have to load. */
STEP(gets_large, get_cached(f) || got_large(f))
STEP(load_is_kept, fill_and_end_load(f) ||
			   shmbus_cache_get(f->cache, "k", 1, NULL, NULL, &f->value) ||
			   got_large(f))
STEP(begin_change, shmbus_cache_begin(f->cache, SHMBUS_KEY, "k", 1))
STEP(ends_once, shmbus_cache_end(f->cache, SHMBUS_KEY, "k", 1) ||
			shmbus_cache_end(f->cache, SHMBUS_KEY, "k", 1) != -EPERM)

const struct scenario upper_scenarios[] = {
	SCENARIO("serve", offer, open_and_call, open_both),
	SCENARIO("open a caller", open_own_caller, offer_and_call, open_both),
	SCENARIO("call", call, call, open_both, offer, await_offer, open_own_caller),
	SCENARIO("call later", call_later, call, open_both, offer, await_offer, open_own_caller),
	SCENARIO("call nobody", call_in_vain, offer_and_call, open_both, open_own_caller),
	SCENARIO("serve by events", offer_by_events, serves_a_call, open_both),
	SCENARIO("proceed", proceed, serves_a_call, open_both, offer_by_events, take_opening),
	SCENARIO("respond", respond, gets_reply, open_both, offer_by_events, open_term,
		 take_request),

	SCENARIO("open the store", open_own_store, set_value, open_both),
	SCENARIO("set", set_value, peer_gets_one_change, open_both, open_own_store, watch_store),
	SCENARIO("get", get_value, delete_value, open_both, open_own_store, set_value),
	SCENARIO("delete", delete_value, peer_gets_one_change, open_both, open_own_store, set_value,
		 watch_store),
	SCENARIO("list values", list_values, counted_one, open_both, open_own_store, set_value),
	SCENARIO("begin an intention", begin_intention, apply_intention, open_both, open_own_store),
	SCENARIO("get one", get_intention, apply_intention, open_both, open_own_store,
		 begin_intention),
	SCENARIO("apply one", apply_intention, counted_one, open_both, open_own_store,
		 begin_intention),

	SCENARIO("open a cache", open_own_cache, get_cached, open_both),
	SCENARIO("load", get_cached, got_large, open_both, open_own_cache),
	SCENARIO("begin a load", begin_load, load_is_kept, open_both, open_own_cache),
	SCENARIO("end a load", fill_and_end_load, gets_large, open_both, open_own_cache,
		 begin_load),
	SCENARIO("begin a change", begin_change, ends_once, open_both, open_to_invalidate),
	{},
};
