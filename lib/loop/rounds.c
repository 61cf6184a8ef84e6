#include "loop/rounds.h"

#include "loop/turns.h"

void rounds_set_deadline(struct loop *loop, struct source *source, int64_t deadline)
{
	heap_remove(&loop->rounds.deadlines, &source->timer);
	source->deadline = deadline;
	if (deadline)
		heap_add(&loop->rounds.deadlines, &source->timer, (uint64_t)deadline);
}

static struct cds_hlist_head *heeders_of(struct loop *loop, uint64_t client)
{
	return &loop->rounds.heeders[client == MANY_PEERS ? CLIENT_LIMIT : client % CLIENT_LIMIT];
}

void rounds_set_peer(struct loop *loop, struct source *source, uint64_t client)
{
	if (source->peer == client)
		return;
	if (source->peer)
		cds_hlist_del(&source->heeding);
	source->peer = client;
	if (client)
		cds_hlist_add_head(&source->heeding, heeders_of(loop, client));
}

/* One that has a turn is reviewed when it rests. */
static void review_if_due(struct loop *loop, struct source *source)
{
	if (source_rests(source) && source->kind->is_due(source))
		loop_review(loop, source);
}

int64_t rounds_make(struct loop *loop)
{
	struct rounds *rounds = &loop->rounds;
	int64_t now = clock_now();
	struct heap_node *timer;
	struct source *source;

	groups_visit_bits(loop, POKE_WIDTH, loop->handle.bus->pokes, 0, POKE_WORDS, review_if_due);
	while ((timer = heap_first(&rounds->deadlines)) && (int64_t)timer->key <= now) {
		heap_remove(&rounds->deadlines, timer);
		review_if_due(loop, caa_container_of(timer, struct source, timer));
	}
	if (now >= rounds->next_backstop) {
		rounds->next_backstop = now + BACKSTOP;
		cds_list_for_each_entry(source, &loop->sources, link)
			review_if_due(loop, source);
	}
	return timer ? MIN((int64_t)timer->key, rounds->next_backstop) : rounds->next_backstop;
}

static bool review_heeders(struct loop *loop, uint64_t client)
{
	struct source *source, *next;
	bool is_heeded = false;

	/* A review can move only that source to another list. */
	cds_hlist_for_each_entry_safe_2(source, next, heeders_of(loop, client), heeding) {
		if (source->peer == client)
			review_if_due(loop, source);
		is_heeded |= source->peer == client;
	}
	return is_heeded;
}

bool rounds_mourn(struct loop *loop, uint64_t client)
{
	review_heeders(loop, MANY_PEERS);
	return review_heeders(loop, client);
}
