#include "service/ordered_calls.h"
#include "service/term.h"

#include <stdlib.h>

/* Both start with the number that their tree is sorted by. */
struct queue {
	uint64_t order;
	struct cds_list_head turns;
};

struct turn {
	struct ordered_call call;
	struct queue *queue;
	struct cds_list_head in_queue;
	struct cds_list_head in_order;
	/* NULL while the request is absent. */
	struct job *job;
	/* It has come, so nothing goes ahead of it any more. */
	bool has_come;
};

void order_init(struct order *order)
{
	*order = (struct order){ .turns = CDS_LIST_HEAD_INIT(order->turns),
				 .known_withheld = UINT64_MAX };
}

static struct turn *turn_at(struct cds_list_head *link)
{
	return cds_list_entry(link, struct turn, in_queue);
}

/* Find it, or else add it as absent. */
static struct turn *provide_turn(struct order *order, const struct ordered_call *call)
{
	struct turn *turn = tree_find(&order->tickets, call->ticket);
	struct cds_list_head *after;
	struct queue *queue;

	if (turn)
		return turn;
	turn = tree_add(&order->tickets, call->ticket, sizeof(*turn));
	if (!turn)
		return NULL;
	queue = tree_find(&order->queues, call->order);
	if (!queue && (queue = tree_add(&order->queues, call->order, sizeof(*queue))))
		CDS_INIT_LIST_HEAD(&queue->turns);
	if (!queue) {
		tree_delete(&order->tickets, turn);
		return NULL;
	}
	*turn = (struct turn){ .call = *call, .queue = queue };
	after = queue->turns.prev;
	while (after != &queue->turns && !turn_at(after)->has_come &&
	       turn_at(after)->call.ticket > call->ticket)
		after = after->prev;
	cds_list_add(&turn->in_queue, after);
	cds_list_add_tail(&turn->in_order, &order->turns);
	order->absent++;
	return turn;
}

/*
 * A call that returned before this one was made is either ahead of it in the mailbox, or was in its
 * slot when the term began, or has raised `withheld`. So the slots are read again only for a ticket
 * that is newer than the last reading, and only if that count has moved.
 */
static int learn_of_earlier_calls(struct term *term, uint64_t ticket)
{
	struct order *order = &term->order;
	uint64_t tickets, withheld;
	struct ordered_call *calls;
	size_t count;
	int rc;

	if (ticket <= order->known_tickets)
		return 0;
	withheld = load(&term->member.entry->withheld);
	if (withheld == order->known_withheld)
		return 0;
	tickets = load(&term->member.entry->tickets);
	rc = ordered_calls_find(&term->member, &calls, &count);
	for (size_t i = 0; i < count && rc == 0; i++)
		if (!provide_turn(order, &calls[i]))
			rc = fail_no_memory();
	free(calls);
	if (rc == 0) {
		order->known_tickets = tickets;
		order->known_withheld = withheld;
	}
	if (count > 1)
		term_wake_steward(term);
	return rc;
}

static void let_come(struct term *term, struct turn *turn)
{
	turn->has_come = true;
	workers_queue(term, turn->job);
}

int order_admit(struct term *term, struct job *job)
{
	struct ordered_call call = { job->header.ticket, job->header.order, job->header.deadline,
				     job->request.client, job->slot };
	int rc = learn_of_earlier_calls(term, call.ticket);
	struct turn *turn = rc == 0 ? provide_turn(&term->order, &call) : NULL;

	if (!turn)
		return rc < 0 ? rc : fail_no_memory();
	if (turn->job)
		return -EBADMSG;
	turn->job = job;
	job->turn = turn;
	term->order.absent--;
	if (turn == turn_at(turn->queue->turns.next))
		let_come(term, turn);
	return 0;
}

static void remove_turn(struct order *order, struct turn *turn)
{
	struct queue *queue = turn->queue;

	if (turn->job)
		turn->job->turn = NULL;
	else
		order->absent--;
	cds_list_del(&turn->in_queue);
	cds_list_del(&turn->in_order);
	tree_delete(&order->tickets, turn);
	if (cds_list_empty(&queue->turns))
		tree_delete(&order->queues, queue);
}

static void end_turn(struct term *term, struct turn *turn)
{
	struct cds_list_head *queue = &turn->queue->turns;
	struct turn *next = queue->next == &turn->in_queue && turn->in_queue.next != queue
				    ? turn_at(turn->in_queue.next)
				    : NULL;

	remove_turn(&term->order, turn);
	if (next && next->job) {
		let_come(term, next);
		workers_attend(term);
	}
}

void order_keep_place(struct term *term, struct job *job)
{
	if (!job->turn)
		return;
	job->turn->job = NULL;
	job->turn = NULL;
	term->order.absent++;
	term_wake_steward(term);
}

static bool is_wanted(struct term *term, const struct ordered_call *call)
{
	return load(&call->slot->ticket) == call->ticket &&
	       clock_now() - term->clock_offset < call->deadline &&
	       client_is_alive(term->member.self, call->client);
}

void order_leave(struct term *term, struct job *job)
{
	if (job->turn && !is_wanted(term, &job->turn->call))
		end_turn(term, job->turn);
	else
		order_keep_place(term, job);
}

bool order_review(struct term *term)
{
	struct turn *turn, *next;
	bool awaits;

	term_lock(term);
	cds_list_for_each_entry_safe(turn, next, &term->order.turns, in_order) {
		if ((turn->job && turn->has_come) || is_wanted(term, &turn->call))
			continue;
		if (turn->job)
			job_free(turn->job);
		else
			end_turn(term, turn);
	}
	awaits = term->order.absent;
	term_unlock(term);
	return awaits;
}

void order_clear(struct term *term)
{
	struct turn *turn, *next;

	cds_list_for_each_entry_safe(turn, next, &term->order.turns, in_order) {
		struct job *waiting = turn->has_come ? NULL : turn->job;

		remove_turn(&term->order, turn);
		if (waiting)
			job_free(waiting);
	}
}
