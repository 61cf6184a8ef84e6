#include "handles.h"

struct slot {
	/* NULL while it is free. */
	const struct handle_kind *kind;
	void *handle;
	uint32_t next_free;
};

static void free_slot(struct client *client, struct slot *slot)
{
	*slot = (struct slot){ .next_free = client->first_free };
	client->first_free = (uint32_t)(slot - client->slots) + 1;
}

static int grow(struct client *client)
{
	uint32_t count = 2 * client->slot_count + 16;
	struct slot *slots = reallocarray(client->slots, count, sizeof(*slots));

	if (!slots)
		return fail_memory();
	client->slots = slots;
	while (client->slot_count < count)
		free_slot(client, &slots[client->slot_count++]);
	return 0;
}

napi_value handle_adopt(struct invocation *call, int rc, const struct handle_kind *kind,
			void *handle)
{
	struct client *client = call->client;
	uint32_t number;

	if (rc == 0 && !client->first_free)
		rc = grow(client);
	if (rc != 0) {
		unless_failed(call, rc, NULL);
		if (handle)
			kind->close(handle);
		return NULL;
	}
	number = client->first_free;
	client->first_free = client->slots[number - 1].next_free;
	client->slots[number - 1] = (struct slot){ .kind = kind, .handle = handle };
	return make_number(call->env, number);
}

static struct slot *find_slot(struct invocation *call)
{
	uint64_t index = (uint64_t)get_integer(call, 0) - 1;

	return index < call->client->slot_count ? &call->client->slots[index] : NULL;
}

void *handle_find(struct invocation *call, const struct handle_kind *kind)
{
	struct slot *slot = find_slot(call);

	return slot && slot->kind == kind ? slot->handle : NULL;
}

void *handle_take(struct invocation *call, const struct handle_kind *kind)
{
	void *handle = handle_find(call, kind);

	if (handle)
		free_slot(call->client, find_slot(call));
	return handle;
}

napi_value handle_close(struct invocation *call)
{
	struct slot *slot = find_slot(call);

	if (slot && slot->kind) {
		slot->kind->close(slot->handle);
		free_slot(call->client, slot);
	}
	return NULL;
}

void handles_close_all(struct client *client)
{
	struct slot *slots = client->slots;

	for (uint32_t i = 0; i < client->slot_count; i++)
		if (slots[i].kind && slots[i].kind->finish)
			slots[i].kind->finish(slots[i].handle);
	/* First, so that no waiting request is granted what a hold of this client gives up. */
	shmbus_close(client->bus);
	for (uint32_t i = 0; i < client->slot_count; i++)
		if (slots[i].kind)
			slots[i].kind->close(slots[i].handle);
	free(slots);
}
