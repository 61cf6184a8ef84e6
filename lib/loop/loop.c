/* Making and ending a loop, and its sources' coming and going. */
#include "loop/loop.h"

#include "loop/turns.h"

#include <stdlib.h>

void loop_lock(struct loop *loop)
{
	pthread_mutex_lock(&loop->mutex);
}

void loop_unlock(struct loop *loop)
{
	pthread_mutex_unlock(&loop->mutex);
}

static bool detach(struct handle *handle, bool)
{
	sentinels_stop(caa_container_of(handle, struct loop, handle));
	return true;
}

static void dismantle(struct loop *loop)
{
	descriptor_close(&loop->socket);
	sentinels_free(&loop->sentinels);
	free(loop->completions.nodes);
	free(loop->rounds.deadlines.nodes);
	free(loop->groups.heads);
}

static void close_loop(struct bus_part *part)
{
	struct loop *loop = (struct loop *)part;

	handle_close(&loop->handle);
	dismantle(loop);
}

static int make_loop(struct shmbus *bus, struct bus_part **part)
{
	struct loop *loop = calloc(1, sizeof(*loop));
	int rc;

	if (!loop)
		return fail_no_memory();
	loop->part.close = close_loop;
	loop->doorbell = &bus->client.slot->doorbell;
	pthread_mutex_init(&loop->mutex, NULL);
	CDS_INIT_LIST_HEAD(&loop->sources);
	turns_begin(loop);
	loop_lock(loop);
	rc = groups_begin(loop, &bus->client);
	if (rc == 0)
		rc = sentinels_start(loop);
	if (rc == 0)
		handle_register(&loop->handle, bus, detach);
	loop->handle.fences_itself = true;
	loop_unlock(loop);
	if (rc < 0) {
		dismantle(loop);
		free(loop);
		return rc;
	}
	*part = &loop->part;
	return 0;
}

int loop_find(struct shmbus *bus, struct loop **loop)
{
	struct bus_part *part = NULL;
	int rc = bus_find_part(bus, PART_LOOP, make_loop, &part);

	*loop = (struct loop *)part;
	return rc;
}

/* Beforehand, so that nothing that a source does can fail. */
static int make_room(struct loop *loop)
{
	int rc = heap_reserve(&loop->completions, loop->source_count + 1);
	struct source *source;

	if (rc == 0)
		rc = heap_reserve(&loop->rounds.deadlines, loop->source_count + 1);
	if (rc == 0)
		rc = groups_reserve(loop);
	if (rc <= 0)
		return rc;
	cds_list_for_each_entry(source, &loop->sources, link)
		loop_review(loop, source);
	loop_ring(loop);
	return 0;
}

int loop_lock_for_source(struct shmbus *bus, struct loop **loop)
{
	int rc = loop_find(bus, loop);

	if (rc < 0)
		return rc;
	loop_lock(*loop);
	rc = make_room(*loop);
	if (rc < 0)
		loop_unlock(*loop);
	return rc;
}

void source_add(struct loop *loop, struct source *source)
{
	source->loop = loop;
	CDS_INIT_LIST_HEAD(&source->turn);
	cds_list_add_tail(&source->link, &loop->sources);
	groups_add(loop, source);
	loop->source_count++;
	loop_review(loop, source);
	loop_ring(loop);
}

int source_watch(struct shmbus *bus, struct source *source, void *context)
{
	struct loop *loop;
	int rc = loop_lock_for_source(bus, &loop);

	if (rc < 0)
		return rc;
	source->context = context;
	if (!source->loop)
		source_add(loop, source);
	loop_unlock(loop);
	return 0;
}

void source_remove(struct source *source)
{
	struct loop *loop = source->loop;

	if (!loop)
		return;
	loop_lock(loop);
	turns_drop(loop, source);
	rounds_set_deadline(loop, source, 0);
	rounds_set_peer(loop, source, 0);
	cds_hlist_del(&source->group);
	cds_list_del(&source->link);
	loop->source_count--;
	source->loop = NULL;
	loop_unlock(loop);
}

void source_reconsider(struct source *source)
{
	if (source_rests(source)) {
		loop_review(source->loop, source);
		loop_ring(source->loop);
	}
}

void source_set_deadline(struct source *source, int64_t deadline)
{
	if (deadline == source->deadline)
		return;
	rounds_set_deadline(source->loop, source, deadline);
	sentinels_mind_deadline(source->loop, deadline);
}

void source_heed(struct source *source, uint64_t client)
{
	rounds_set_peer(source->loop, source, client);
	if (client)
		sentinels_watch(source->loop, client);
}

void source_heed_too(struct source *source, uint64_t client)
{
	rounds_set_peer(source->loop, source, MANY_PEERS);
	sentinels_watch(source->loop, client);
}

void source_poke(struct shmbus *bus, const struct seat *seat)
{
	group_mark(bus->pokes, doorbell_group(&bus->client, seat, POKE_WIDTH));
	futex_bump(&bus->nudges);
}
