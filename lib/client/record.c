#include "client/record.h"

#include "os/clock.h"

#include "os/error.h"

#include <inttypes.h>
#include <stdio.h>

#define LOOK_PERIOD (10 * MILLISECOND)
#define LOOKS_PER_PERIOD 8

bool client_read(struct client *self, uint32_t index, struct client_record *record)
{
	struct client_slot *slot =
		index < client_slot_count(self) ? client_slot_of(self, index) : NULL;
	uint64_t state;

	if (!slot)
		return false;
	do {
		state = load(&slot->state); /* slot:B */
		*record = (struct client_record){ .id = slot_state_id(state) };
		/* A free slot still tells of its last client, if that ever came to life. */
		if (slot_state_phase(state) != SLOT_LIVE &&
		    (!state || (load(&slot->last_left) != record->id &&
				load(&slot->last_died) != record->id)))
			return true;
		record->process = slot->process;
		record->profile = slot->profile;
		record->extended = load(&slot->extended) == record->id;
		load_fence(); /* retake:B */
	} while (slot_state_id(load(&slot->state)) != record->id);
	record->standing = client_is_alive(self, record->id) ? CLIENT_ALIVE : CLIENT_ENDED;
	return true;
}

bool client_process(struct client *self, uint64_t id, struct process *process)
{
	struct client_slot *slot = client_slot(self, id);

	if (slot) {
		*process = slot->process;
		load_fence(); /* retake:B */
		if (client_slot(self, id))
			return true;
	}
	*process = (struct process){};
	return false;
}

bool client_has_left(struct client *self, uint64_t id)
{
	struct client_slot *slot = client_slot_of(self, id);

	return slot && (load(&slot->last_left) == id ||
			(!client_slot(self, id) && load(&slot->last_died) < id));
}

int client_missing(struct client *self, uint64_t id)
{
	struct client_slot *slot =
		id % CLIENT_LIMIT < client_slot_count(self) ? client_slot_of(self, id) : NULL;

	if (!slot || id < CLIENT_LIMIT || id > slot_state_id(load(&slot->state)))
		return fail(-ESRCH, "the bus has never had a client %" PRIu64, id);
	return fail(-ESRCH, "client %" PRIu64 " has %s", id,
		    client_has_left(self, id) ? "left the bus" : "died");
}

/* A loop of refused tries would spend its time in /proc, so past a few it gets the last answer. */
static bool seems_stopped(struct client *self, const struct client_record *client)
{
	static thread_local struct looks {
		int32_t pid;
		bool is_stopped;
		unsigned count;
		int64_t until;
	} looks;
	int64_t now = clock_now();

	if (looks.pid != client->process.pid || now >= looks.until)
		looks = (struct looks){ .pid = client->process.pid, .until = now + LOOK_PERIOD };
	if (looks.count++ < LOOKS_PER_PERIOD)
		looks.is_stopped = process_is_stopped(&self->process, &client->process);
	return looks.is_stopped;
}

const char *client_describe(struct client *self, uint64_t id, char text[CLIENT_DESCRIPTION_MAX])
{
	struct client_record client;
	const char *condition = "";

	if (!client_read(self, id % CLIENT_LIMIT, &client) || client.id != id)
		client = (struct client_record){};
	if (client.standing != CLIENT_ALIVE)
		condition = ", dead";
	else if (seems_stopped(self, &client))
		condition = ", stopped";
	snprintf(text, CLIENT_DESCRIPTION_MAX, "client %" PRIu64 " (\"%.*s\", pid %d%s)", id,
		 SHMBUS_LABEL_MAX, client.profile.label, client.process.pid, condition);
	return text;
}

uint64_t client_expand_id(struct client *self, uint32_t short_id)
{
	struct client_slot *slot = client_slot_of(self, short_id);
	uint64_t latest;

	if (!slot)
		return short_id;
	latest = load(&slot->generation) << CLIENT_SLOT_BITS | short_id % CLIENT_LIMIT;
	return latest - (latest - short_id) % (UINT64_C(1) << CLIENT_SHORT_ID_BITS);
}

uint32_t client_count(struct client *self)
{
	struct client_record client;
	uint32_t alive = 0;

	for (uint32_t slot = 0; client_read(self, slot, &client); slot++)
		alive += client.standing == CLIENT_ALIVE;
	return alive;
}
