#include "client/client.h"

#include "client/checker.h"
#include "os/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

static const struct pool_shape slot_shape = {
	.record_size = sizeof(struct client_slot),
	.first_shift = 6,
	.limit = CLIENT_LIMIT,
	.noun = "clients",
};

static struct pool *slots(struct client *self)
{
	return segment_area(&self->segment, AREA_CLIENTS);
}

static uint64_t slot_state(uint64_t id, enum slot_phase phase)
{
	return id << SLOT_PHASE_BITS | phase;
}

static uint64_t state_id(uint64_t state)
{
	return state >> SLOT_PHASE_BITS;
}

static enum slot_phase state_phase(uint64_t state)
{
	return state % (1u << SLOT_PHASE_BITS);
}

static struct client_slot *slot_of(struct client *self, uint64_t id)
{
	return pool_record(&self->segment, slots(self), &slot_shape, id % CLIENT_LIMIT);
}

static struct client_slot *live_slot(struct client *self, uint64_t id)
{
	struct client_slot *slot = id ? slot_of(self, id) : NULL;

	return slot && load(&slot->state) == slot_state(id, SLOT_LIVE) ? slot : NULL; /* slot:B */
}

static bool fence_is_held(struct client *self, uint64_t id)
{
	return descriptor_range_is_held(&self->fence, (int64_t)id, 1);
}

/* Whether the client that `state` names can no longer act. */
static bool has_ended(struct client *self, struct client_slot *slot, uint64_t state)
{
	struct process process = slot->process;

	/* It holds nothing yet, and has no mutex to go by. */
	if (state_phase(state) != SLOT_LIVE)
		return !fence_is_held(self, state_id(state));
	return life_has_ended(life_watch(&slot->life)) && !fence_is_held(self, state_id(state)) &&
	       !process_is_exiting(&self->process, &process);
}

bool client_watch(struct client *self, uint64_t id, struct watch *life)
{
	struct client_slot *slot = live_slot(self, id);

	if (!slot)
		return false;
	*life = life_watch(&slot->life);
	if (life_has_ended(*life) || load(&slot->state) != slot_state(id, SLOT_LIVE))
		return false;
	/* An inspector could not run reap_if_cold(), so it asks the kernel each time. */
	return self->id || fence_is_held(self, id);
}

bool client_is_alive(struct client *self, uint64_t id)
{
	struct watch life;

	return client_watch(self, id, &life);
}

bool client_is_gone(struct client *self, uint64_t id)
{
	struct client_slot *slot = live_slot(self, id);
	uint64_t state = slot_state(id, SLOT_LIVE);

	if (!slot)
		return true;
	if (!self->id)
		return !fence_is_held(self, id);
	if (!has_ended(self, slot, state))
		return false;
	cas(&slot->state, state, slot_state(id, SLOT_FREE));
	return true;
}

bool client_process(struct client *self, uint64_t id, struct process *process)
{
	struct client_slot *slot = live_slot(self, id);

	if (slot) {
		*process = slot->process;
		load_fence();
		if (live_slot(self, id))
			return true;
	}
	*process = (struct process){ 0 };
	return false;
}

const char *client_describe(struct client *self, uint64_t id, char text[CLIENT_DESCRIPTION_MAX])
{
	const char *condition = "";
	struct process process;

	if (!client_process(self, id, &process) || !client_is_alive(self, id))
		condition = ", dead";
	else if (process_is_stopped(&self->process, &process))
		condition = ", stopped";
	snprintf(text, CLIENT_DESCRIPTION_MAX, "client %" PRIu64 " (pid %d%s)", id, process.pid,
		 condition);
	return text;
}

uint64_t client_expand_id(struct client *self, uint32_t short_id)
{
	struct client_slot *slot = slot_of(self, short_id);
	uint64_t latest;

	if (!slot)
		return short_id;
	latest = load(&slot->generation) << CLIENT_SLOT_BITS | short_id % CLIENT_LIMIT;
	return latest - (latest - short_id) % (UINT64_C(1) << CLIENT_SHORT_ID_BITS);
}

static int reap_if_unfenced(void *context, void *record, uint32_t index)
{
	struct client *self = context;
	struct client_slot *slot = record;
	uint64_t state = load(&slot->state);

	(void)index;
	if (state_phase(state) == SLOT_LIVE && !life_has_ended(life_watch(&slot->life)) &&
	    !fence_is_held(self, state_id(state)))
		cas(&slot->state, state, slot_state(state_id(state), SLOT_FREE));
	return 0;
}

/*
 * After a reboot, or in a copy of the file, mutexes look held that no kernel will ever mark. Such
 * a file has no fence held at all. Whoever finds it so does this before taking a fence of its own,
 * so one fence anywhere shows that it has been done.
 */
static int reap_if_cold(struct client *self)
{
	if (descriptor_range_is_held(&self->fence, 0, 0))
		return 0;
	/* Tokens end up in databases that outlive the file; the clock is ahead of them all. */
	raise_to(&segment_header(&self->segment)->token_floor,
		 (uint64_t)MAX(clock_read(CLOCK_REALTIME), 0));
	return pool_visit(&self->segment, slots(self), &slot_shape, reap_if_unfenced, self);
}

static int take_slot(void *context, void *record, uint32_t index)
{
	struct client *self = context;
	struct client_slot *slot = record;
	uint64_t state = load(&slot->state), id;
	int rc;

	if (state_phase(state) != SLOT_FREE && !has_ended(self, slot, state))
		return -EAGAIN;
	/* A new id for each attempt, or a stopped loser would hold the winner's fence. */
	id = state_id((fetch_add(&slot->generation, 1) + 1)
		      << CLIENT_SLOT_BITS << SLOT_PHASE_BITS) |
	     index;
	rc = descriptor_lock(&self->fence, F_RDLCK, (int64_t)id, 1);
	if (rc == -EAGAIN)
		return fail(-EBUSY, "another process is in the middle of destroying the bus");
	if (rc < 0)
		return fail_errno("cannot lock the bus file");
	if (!cas(&slot->state, state, slot_state(id, SLOT_JOINING))) {
		descriptor_lock(&self->fence, F_UNLCK, (int64_t)id, 1);
		return -EAGAIN;
	}
	self->id = id;
	self->slot = slot;
	return 0;
}

static void free_slot(struct client *self)
{
	store(&self->slot->state, slot_state(self->id, SLOT_FREE));
	/* Closing would not do, since a child may have a copy of the descriptor. */
	descriptor_lock(&self->fence, F_UNLCK, 0, 0);
	self->slot = NULL;
}

int client_join(struct client *self)
{
	int rc = reap_if_cold(self);

	if (rc == 0)
		rc = pool_claim(&self->segment, slots(self), &slot_shape, take_slot, self);
	if (rc < 0)
		return rc;
	self->slot->process = self->process;
	rc = life_begin(&self->life, &self->slot->life);
	if (rc < 0) {
		free_slot(self);
		return rc;
	}
	store(&self->slot->state, slot_state(self->id, SLOT_LIVE)); /* slot:A */
	return 0;
}

void client_leave(struct client *self)
{
	/* First, or the kernel could mark the mutex of the slot's next owner. */
	life_end(&self->life);
	free_slot(self);
}

struct census {
	struct client *self;
	int alive;
};

static int count_if_alive(void *context, void *record, uint32_t index)
{
	struct census *census = context;
	struct client_slot *slot = record;

	(void)index;
	census->alive += client_is_alive(census->self, state_id(load(&slot->state)));
	return 0;
}

int client_count(struct client *self)
{
	struct census census = { .self = self };
	int rc = pool_visit(&self->segment, slots(self), &slot_shape, count_if_alive, &census);

	return rc < 0 ? rc : census.alive;
}

static int check_slot(void *context, void *record, uint32_t index)
{
	struct client_slot *slot = record;
	uint64_t state = load(&slot->state), id = state_id(state);

	if (state && (state_phase(state) > SLOT_LIVE || id % CLIENT_LIMIT != index ||
		      id >> CLIENT_SLOT_BITS > load(&slot->generation)))
		checker_note(context,
			     fail_damaged("client slot %u has the state %#" PRIx64, index, state));
	return 0;
}

void client_check(struct client *self, struct checker *checker)
{
	checker_note(checker,
		     pool_visit(&self->segment, slots(self), &slot_shape, check_slot, checker));
}
