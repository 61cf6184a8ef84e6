/* The lock table against a sequential model of the Web Locks rules, under seeded random operations.
 */
#include "test.h"

SUITE(model);

#define NAMES 3
#define CLIENTS 4
/* Each client has this many handles on each name. */
#define HANDLES 2
#define STEPS 1500

enum action { REQUEST, RELEASE, CANCEL, NEXT_EVENT };

struct order {
	enum action action;
	int name;
	int handle;
	unsigned flags;
	int64_t timeout;
};

struct handle {
	enum { IDLE, WAITING, HOLDING, ROBBED } state;
	bool exclusive;
	/* The event that it is owed, or 0. */
	enum shmbus_event_type owed;
	enum shmbus_previous previous;
	uint64_t token;
};

struct name {
	struct handle handles[CLIENTS * HANDLES];
	GQueue holders;
	GQueue queue;
	enum shmbus_previous previous;
	/* Whether no grant has reported `previous` yet. */
	bool untold;
	uint64_t last_token;
};

static const char *const texts[NAMES] = { "a", "b", "c" };
static struct name names[NAMES];
static struct child *clients[CLIENTS];
static struct order *order;

static void obey(void *)
{
	struct shmbus_lock *locks[NAMES * HANDLES];
	struct shmbus *bus = open_bus();
	struct shmbus_event event;

	for (int i = 0; i < NAMES * HANDLES; i++)
		locks[i] = open_lock(bus, texts[i / HANDLES]);
	for (;;) {
		int index;

		await_cue();
		index = order->name * HANDLES + order->handle;
		if (order->action == REQUEST) {
			say(shmbus_lock_request(locks[index], order->flags, order->timeout,
						GINT_TO_POINTER(index)));
		} else if (order->action == RELEASE) {
			say(shmbus_lock_release(locks[index]));
		} else if (order->action == CANCEL) {
			shmbus_lock_cancel(locks[index]);
			say(0);
		} else if (shmbus_next_event(bus, &event, order->timeout) < 0) {
			say(0);
		} else {
			say(event.type);
			say(GPOINTER_TO_INT(event.context));
			say((int64_t)event.grant.token);
			say(event.grant.previous);
		}
	}
}

static int64_t command(int client, struct order next)
{
	*order = next;
	tell(clients[client]);
	return hear(clients[client]);
}

static bool fits(struct name *name, bool exclusive)
{
	const struct handle *holder = g_queue_peek_head(&name->holders);

	return !holder || (!exclusive && !holder->exclusive);
}

static void grant_heads(struct name *name)
{
	struct handle *head;

	while ((head = g_queue_peek_head(&name->queue)) && fits(name, head->exclusive)) {
		g_queue_push_tail(&name->holders, g_queue_pop_head(&name->queue));
		*head = (struct handle){ HOLDING, head->exclusive, SHMBUS_EVENT_GRANTED,
					 name->previous, 0 };
		name->untold = false;
	}
}

static void end(struct name *name, struct handle *handle, enum shmbus_previous how)
{
	if (g_queue_remove(&name->holders, handle)) {
		if (!name->untold || name->previous != SHMBUS_PREVIOUS_DIED)
			name->previous = how;
		name->untold = true;
	}
	g_queue_remove(&name->queue, handle);
	handle->state = IDLE;
}

static int model_request(struct name *name, struct handle *handle, struct order asked)
{
	struct handle *victim;

	if (handle->state != IDLE)
		return -EDEADLK;
	handle->exclusive = asked.flags != SHMBUS_SHARED;
	if (asked.flags & SHMBUS_STEAL) {
		while ((victim = g_queue_pop_head(&name->holders))) {
			victim->state = ROBBED;
			victim->owed = SHMBUS_EVENT_STOLEN;
			name->previous = SHMBUS_PREVIOUS_STOLEN;
		}
		g_queue_push_head(&name->queue, handle);
	} else if (asked.timeout || (!name->queue.length && fits(name, handle->exclusive))) {
		g_queue_push_tail(&name->queue, handle);
	} else {
		return -EAGAIN;
	}
	handle->state = WAITING;
	return 0;
}

/*
 * A dead reader's queued writer goes before its hold does. Readers behind that writer may be let in
 * between the two, and then it is the grant after theirs that hears of the death.
 */
static bool death_has_two_outcomes(int client)
{
	for (const struct name *name = names; name < names + NAMES; name++) {
		bool reads = false, waits = false;

		for (int i = 0; i < HANDLES; i++) {
			const struct handle *handle = &name->handles[client * HANDLES + i];

			reads |= handle->state == HOLDING && !handle->exclusive;
			waits |= handle->state == WAITING && handle->exclusive;
		}
		if (reads && waits && name->queue.length > 1)
			return true;
	}
	return false;
}

/* Its requests go first, so that it inherits nothing from itself. */
static void replace_client(int client)
{
	kill_child(clients[client]);
	for (struct name *name = names; name < names + NAMES; name++)
		for (int i = 0; i < HANDLES; i++)
			end(name, &name->handles[client * HANDLES + i], SHMBUS_PREVIOUS_DIED);
	clients[client] = spawn(obey, NULL);
}

static void take_step(GRand *random)
{
	static const unsigned modes[] = { SHMBUS_SHARED,
					  SHMBUS_SHARED,
					  SHMBUS_SHARED,
					  SHMBUS_EXCLUSIVE,
					  SHMBUS_EXCLUSIVE,
					  SHMBUS_EXCLUSIVE,
					  SHMBUS_EXCLUSIVE | SHMBUS_STEAL };
	int client = g_rand_int_range(random, 0, CLIENTS), dice = g_rand_int_range(random, 0, 100);
	struct order next = { .name = g_rand_int_range(random, 0, NAMES) };
	struct name *name = &names[next.name];
	struct handle *handle;

	next.handle = g_rand_int_range(random, 0, HANDLES);
	next.flags = modes[g_rand_int_range(random, 0, G_N_ELEMENTS(modes))];
	next.timeout = dice % 5 ? SHMBUS_FOREVER : 0;
	handle = &name->handles[client * HANDLES + next.handle];
	if (dice < 3 && !death_has_two_outcomes(client)) {
		replace_client(client);
	} else if (dice < 50) {
		next.action = REQUEST;
		cr_assert_eq(command(client, next), model_request(name, handle, next));
	} else if (dice < 88) {
		next.action = RELEASE;
		cr_assert_eq(command(client, next), handle->state == IDLE     ? -EPERM
						    : handle->state == ROBBED ? -ENOLCK
									      : 0);
		end(name, handle, SHMBUS_PREVIOUS_RELEASED);
	} else {
		next.action = CANCEL;
		command(client, next);
		if (handle->state == WAITING) {
			end(name, handle, SHMBUS_PREVIOUS_NONE);
			handle->owed = SHMBUS_EVENT_REFUSED;
		}
	}
	for (name = names; name < names + NAMES; name++)
		grant_heads(name);
}

static void collect_events(int client)
{
	int owed = 0;

	for (int i = 0; i < NAMES * HANDLES; i++)
		owed += names[i / HANDLES].handles[client * HANDLES + i % HANDLES].owed != 0;
	for (; owed; owed--) {
		int64_t type = command(client, (struct order){ NEXT_EVENT, .timeout = PATIENCE });
		int64_t index = type ? hear(clients[client]) : 0;
		struct handle *handle =
			&names[index / HANDLES].handles[client * HANDLES + index % HANDLES];
		uint64_t token;
		int64_t previous;

		cr_assert(type && type == handle->owed);
		token = (uint64_t)hear(clients[client]);
		previous = hear(clients[client]);
		handle->owed = 0;
		if (type == SHMBUS_EVENT_GRANTED) {
			cr_assert_eq(previous, handle->previous, "told %s, not %s",
				     shmbus_previous_name(previous),
				     shmbus_previous_name(handle->previous));
			cr_assert_gt(token, names[index / HANDLES].last_token);
			handle->token = token;
		}
	}
	cr_assert_eq(command(client, (struct order){ .action = NEXT_EVENT }), 0);
}

static void compare_name(struct shmbus *bus, int number)
{
	struct name *name = &names[number];
	g_autoptr(GString) picture = g_string_new("");
	uint64_t token = 0;

	for (GList *item = name->holders.head; item; item = item->next) {
		const struct handle *holder = item->data;

		g_string_append_c(picture, holder->exclusive ? 'X' : 'S');
		cr_assert_gt(holder->token, token);
		token = holder->token;
	}
	for (GList *item = name->queue.head; item; item = item->next)
		g_string_append_c(picture, ((struct handle *)item->data)->exclusive ? 'x' : 's');
	cr_assert_str_eq(lock_picture(bus, texts[number]), picture->str);
	for (struct handle *handle = name->handles; handle < name->handles + CLIENTS * HANDLES;
	     handle++)
		cr_assert_eq(shmbus_token_verify(bus, texts[number], handle->token),
			     handle->state == HOLDING ? 0 : -ENOLCK);
	name->last_token = MAX(name->last_token, token);
}

static void run_model(guint32 seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct shmbus *bus = open_bus();

	order = shared_memory(sizeof(*order));
	for (int client = 0; client < CLIENTS; client++)
		clients[client] = spawn(obey, NULL);
	for (int step = 0; step < STEPS; step++) {
		take_step(random);
		for (int client = 0; client < CLIENTS; client++)
			collect_events(client);
		for (int number = 0; number < NAMES; number++)
			compare_name(bus, number);
		must_succeed(shmbus_check(bus, NULL, NULL));
	}
}

TEST(model, agrees_with_the_table_from_seed_1)
{
	run_model(1);
}

TEST(model, agrees_with_the_table_from_seed_2)
{
	run_model(2);
}

TEST(model, agrees_with_the_table_from_seed_3)
{
	run_model(3);
}
