#include "client/client.h"

#include "client/checker.h"
#include "os/clock.h"

#include <fcntl.h>
#include <inttypes.h>

/* Tokens have 62 bits. A clock set beyond this, in 2106, must not use them up for good. */
#define CLOCK_FLOOR_MAX (INT64_C(4300000000) * SECOND)

static const struct pool_shape slot_shape = {
	.record_size = sizeof(struct client_slot),
	.first_shift = 6,
	.limit = CLIENT_LIMIT,
	.noun = "clients",
};

static struct pool *slots(struct client *self)
{
	return &client_root(self)->slots;
}

static uint64_t slot_state(uint64_t id, enum slot_phase phase)
{
	return id << SLOT_PHASE_BITS | phase;
}

uint32_t client_slot_count(struct client *self)
{
	return pool_count(slots(self), &slot_shape);
}

struct client_slot *client_slot_of(struct client *self, uint64_t id)
{
	return pool_record(&self->segment, slots(self), &slot_shape, id % CLIENT_LIMIT);
}

struct client_slot *client_slot(struct client *self, uint64_t id)
{
	struct client_slot *slot = id ? client_slot_of(self, id) : NULL;
	uint64_t state = slot ? load(&slot->state) : 0; /* slot:B */

	return slot_state_id(state) == id && slot_state_phase(state) == SLOT_LIVE ? slot : NULL;
}

/* Before the slot of a client that has ended is taken from it. */
static void note_death(struct client_slot *slot, uint64_t state)
{
	/* If it has left, then any later mark in last_left came after its slot was freed. */
	if (slot_state_phase(state) == SLOT_LIVE && load(&slot->last_left) < slot_state_id(state))
		raise_to(&slot->last_died, slot_state_id(state));
}

static void reap(struct client_slot *slot, uint64_t state)
{
	note_death(slot, state);
	cas(&slot->state, state, slot_state(slot_state_id(state), SLOT_FREE));
}

/* True if that cannot be told: a client is alive until it is proved dead. */
static bool fence_is_held(struct client *self, uint64_t id)
{
	return descriptor_probe_range(&self->fence, (int64_t)id, 1) != 0;
}

/* Whether the client that `state` names can no longer act. */
static bool has_ended(struct client *self, struct client_slot *slot, uint64_t state)
{
	struct process process = slot->process;

	/* It holds nothing yet, and has no mutex to go by. */
	if (slot_state_phase(state) != SLOT_LIVE)
		return !fence_is_held(self, slot_state_id(state));
	return life_has_ended(life_watch(&slot->life)) &&
	       !fence_is_held(self, slot_state_id(state)) &&
	       !process_is_exiting(&self->process, &process);
}

bool client_watch(struct client *self, uint64_t id, struct watch *life)
{
	struct client_slot *slot = client_slot(self, id);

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
	struct client_slot *slot = client_slot(self, id);
	uint64_t state = slot_state(id, SLOT_LIVE);

	if (!slot)
		return true;
	if (!self->id)
		return !fence_is_held(self, id);
	if (!has_ended(self, slot, state))
		return false;
	reap(slot, state);
	return true;
}

void client_reap_exited(struct client *self, uint64_t id)
{
	struct client_slot *slot = client_slot(self, id);

	if (slot && !fence_is_held(self, id))
		reap(slot, slot_state(id, SLOT_LIVE));
}

static int probe_fences(struct client *self, uint64_t first_id, int64_t count)
{
	int held = descriptor_probe_range(&self->fence, (int64_t)first_id, count);

	return held < 0 ? fail_errno("cannot test the locks on the bus file") : held;
}

static int reap_if_unfenced(void *context, void *record, uint32_t)
{
	struct client *self = context;
	struct client_slot *slot = record;
	uint64_t state = load(&slot->state);
	int held;

	if (slot_state_phase(state) != SLOT_LIVE || life_has_ended(life_watch(&slot->life)))
		return 0;
	held = probe_fences(self, slot_state_id(state), 1);
	if (!held)
		reap(slot, state);
	return MIN(held, 0);
}

/*
 * After a reboot, or in a copy of the file, mutexes look held that no kernel will ever mark. Such
 * a file has no fence held at all. Whoever finds it so does this before taking a fence of its own,
 * so one fence anywhere shows that it has been done. That is why it must not go on in doubt.
 */
static int reap_if_cold(struct client *self)
{
	int held = probe_fences(self, 0, 0);
	int64_t now;

	if (held)
		return MIN(held, 0);
	/* Tokens end up in databases that outlive the file; the clock is ahead of them all. */
	now = clock_read(CLOCK_REALTIME);
	raise_to(&segment_header(&self->segment)->token_floor,
		 (uint64_t)MIN(MAX(now, 0), CLOCK_FLOOR_MAX));
	return pool_visit(&self->segment, slots(self), &slot_shape, reap_if_unfenced, self);
}

static int take_slot(void *context, void *record, uint32_t index)
{
	struct client *self = context;
	struct client_slot *slot = record;
	uint64_t state = load(&slot->state), id;
	int rc;

	if (slot_state_phase(state) != SLOT_FREE && !has_ended(self, slot, state))
		return -EAGAIN;
	note_death(slot, state);
	/* A new id for each attempt, or a stopped loser would hold the winner's fence. */
	id = slot_state_id((fetch_add(&slot->generation, 1) + 1)
			   << CLIENT_SLOT_BITS << SLOT_PHASE_BITS) |
	     index;
	rc = descriptor_lock(&self->fence, F_RDLCK, (int64_t)id, 1);
	if (rc == -EAGAIN)
		return fail(-EBUSY, "another process is in the middle of destroying the bus");
	if (rc < 0)
		return fail_errno("cannot lock the bus file");
	if (!cas(&slot->state, state, slot_state(id, SLOT_JOINING))) { /* retake:A */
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
	self->slot->profile = self->profile;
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
	store(&self->slot->last_left, self->id);
	/* Before the slot is freed, or the kernel could mark the mutex of the slot's next owner. */
	life_end(&self->life);
	free_slot(self);
}

static int check_slot(void *context, void *record, uint32_t index)
{
	struct client_slot *slot = record;
	uint64_t state = load(&slot->state), id = slot_state_id(state);

	if (state && (slot_state_phase(state) > SLOT_LIVE || id % CLIENT_LIMIT != index ||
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
