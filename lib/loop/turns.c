#include "loop/turns.h"

/* A streaming source rests after this many looks in a row have found nothing. */
#define STREAM_LOOKS 32

static void give_turn(struct loop *loop, struct source *source)
{
	if (!source_rests(source))
		return;
	source->misses = 0;
	cds_list_add_tail(&source->turn, &loop->turns);
	loop->turn_count++;
}

static void end_turns(struct loop *loop, struct source *source)
{
	if (source_rests(source))
		return;
	cds_list_del_init(&source->turn);
	loop->turn_count--;
}

void turns_drop(struct loop *loop, struct source *source)
{
	end_turns(loop, source);
	heap_remove(&loop->completions, &source->completion);
}

void source_complete(struct source *source, uint32_t ticket)
{
	if (source->completion.place)
		return;
	heap_add(&source->loop->completions, &source->completion, (uint64_t)ticket << 32);
	give_turn(source->loop, &source->loop->herald);
}

void loop_review(struct loop *loop, struct source *source)
{
	if (!source_rests(source))
		return;
	for (;;) {
		if (!source->kind->is_due(source)) {
			/* Even if it looks armed: the one who rang may be about to disarm it. */
			summons_arm(source->seat, source->polled);
			if (!source->kind->is_due(source))
				return;
		}
		if (!source->kind->advance)
			break;
		source->kind->advance(source);
	}
	give_turn(loop, source);
}

static bool doorbell_has_bits(const struct loop *loop)
{
	uint64_t any = 0;

	for (unsigned i = 0; i < DOORBELL_WORDS; i++)
		any |= load(&loop->doorbell->ready[i]);
	return any;
}

static int take_completion(struct source *herald, struct shmbus_event *event)
{
	struct loop *loop = herald->loop;
	struct source *first;
	int rc;

	/* A grant was rung for before any that it led to was made. So this finds all earlier ones.
	 */
	while (doorbell_has_bits(loop))
		groups_visit_summoned(loop, loop_review);
	if (!loop->completions.count)
		return -EAGAIN;
	first = caa_container_of(heap_first(&loop->completions), struct source, completion);
	heap_remove(&loop->completions, &first->completion);
	herald->context = first->context;
	rc = first->kind->take(first, event);
	loop_review(loop, first);
	return rc;
}

static const struct source_kind herald_kind = { .take = take_completion };

void turns_begin(struct loop *loop)
{
	CDS_INIT_LIST_HEAD(&loop->turns);
	loop->herald = (struct source){ .kind = &herald_kind, .loop = loop };
	CDS_INIT_LIST_HEAD(&loop->herald.turn);
}

static void rest(struct loop *loop, struct source *source)
{
	end_turns(loop, source);
	if (source != &loop->herald)
		loop_review(loop, source);
	else if (loop->completions.count)
		give_turn(loop, source);
}

static struct source *next_in_turn(struct loop *loop)
{
	struct source *source = cds_list_first_entry(&loop->turns, struct source, turn);

	if (loop->turn_count > 1) {
		cds_list_del(&source->turn);
		cds_list_add_tail(&source->turn, &loop->turns);
	}
	return source;
}

int loop_take(struct loop *loop, struct shmbus_event *event)
{
	if (doorbell_has_bits(loop))
		groups_visit_summoned(loop, loop_review);
	for (size_t left = loop->turn_count; left && loop->turn_count; left--) {
		struct source *source = next_in_turn(loop);
		int rc = source->kind->take(source, event);

		if (rc != -EAGAIN) {
			event->context = source->context;
			source->misses = 0;
			return rc;
		}
		if (!source->kind->streams || ++source->misses >= STREAM_LOOKS)
			rest(loop, source);
	}
	return -EAGAIN;
}

void loop_rest(struct loop *loop)
{
	for (size_t left = loop->turn_count; left && loop->turn_count; left--)
		rest(loop, next_in_turn(loop));
}

bool loop_has_work(const struct loop *loop)
{
	return loop->turn_count || doorbell_has_bits(loop);
}

bool loop_is_due(const struct loop *loop)
{
	struct source *source;

	cds_list_for_each_entry(source, &loop->turns, turn)
		if (source == &loop->herald || source->kind->is_due(source))
			return true;
	return doorbell_has_bits(loop);
}

void loop_ring(struct loop *loop)
{
	if (loop_has_work(loop))
		doorbell_ring(handle_client(&loop->handle), loop->doorbell);
}
