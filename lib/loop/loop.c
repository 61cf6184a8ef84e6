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

static void discard(struct loop *loop)
{
	descriptor_close(&loop->socket);
	sentinels_free(&loop->sentinels);
	free(loop->completions.heap);
	free(loop);
}

static void close_loop(struct bus_part *part)
{
	struct loop *loop = (struct loop *)part;

	handle_close(&loop->handle);
	discard(loop);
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
	for (size_t i = 0; i < CAA_ARRAY_SIZE(loop->groups); i++)
		CDS_INIT_LIST_HEAD(&loop->groups[i]);
	turns_begin(loop);
	loop_lock(loop);
	rc = sentinels_start(loop);
	if (rc == 0)
		handle_register(&loop->handle, bus, detach);
	loop->handle.fences_itself = true;
	loop_unlock(loop);
	if (rc < 0)
		discard(loop);
	else
		*part = &loop->part;
	return rc;
}

int loop_find(struct shmbus *bus, struct loop **loop)
{
	struct bus_part *part = NULL;
	int rc = bus_find_part(bus, PART_LOOP, make_loop, &part);

	*loop = (struct loop *)part;
	return rc;
}

int loop_lock_for_source(struct shmbus *bus, struct loop **loop)
{
	int rc = loop_find(bus, loop);

	if (rc < 0)
		return rc;
	loop_lock(*loop);
	/* Now, so that completing cannot fail. */
	rc = completions_reserve(&(*loop)->completions, (*loop)->source_count + 1);
	if (rc < 0)
		loop_unlock(*loop);
	return rc;
}

void source_add(struct loop *loop, struct source *source)
{
	source->loop = loop;
	CDS_INIT_LIST_HEAD(&source->turn);
	cds_list_add_tail(
		&source->group,
		&loop->groups[doorbell_group(handle_client(&loop->handle), source->seat)]);
	loop->source_count++;
	loop_review(loop, source);
	sentinels_mind_deadline(loop, source->deadline);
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
	cds_list_del(&source->group);
	loop->source_count--;
	source->loop = NULL;
	loop_unlock(loop);
}

void source_reconsider(struct source *source, int64_t deadline, bool has_events)
{
	source->deadline = deadline;
	sentinels_mind_deadline(source->loop, deadline);
	if (has_events && source_rests(source)) {
		loop_review(source->loop, source);
		loop_ring(source->loop);
	}
}

void source_heed(struct source *source, uint64_t client)
{
	if (client)
		sentinels_watch(source->loop, client);
}
