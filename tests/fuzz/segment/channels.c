#include "feature.h"

#define RING_POSTS 16384
#define LARGE 20000

static const char filler[LARGE] = "payload";
static const size_t sizes[] = { 3, 8, 100, 2000, LARGE };
static const struct shmbus_payload batch[] = { { "one", 3 }, { "", 0 }, { filler, 40 } };

static struct shmbus_channel *open_channel(struct shmbus *bus, const char *name, uint32_t flags)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = flags,
						  .spin_ns = 1,
						  .from_sequence = flags == SHMBUS_LOSSY };
	struct shmbus_channel *channel = NULL;

	succeeds(shmbus_channel_open(bus, name, &options, &channel));
	return channel;
}

static void post_each_kind(struct shmbus_channel *channel)
{
	void *room;

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		succeeds(shmbus_post(channel, filler, sizes[i], BRIEFLY));
	succeeds(shmbus_post_as(channel, SHMBUS_BINARY, NULL, 0, 0));
	succeeds(shmbus_post_as(channel, SHMBUS_CLONE, filler, 5, 0));
	succeeds(shmbus_post_gap(channel, 7, 0));
	succeeds(shmbus_channel_position(channel, &(struct shmbus_position){}));
	succeeds(shmbus_post_batch(channel, batch, G_N_ELEMENTS(batch), 0));
	if (succeeds(shmbus_reserve(channel, 64, 0, &room))) {
		memset(room, 'r', 64);
		succeeds(shmbus_commit(channel, 48, 0));
	}
	shmbus_abandon(channel);
}

static void populate(struct shmbus *bus, enum role role)
{
	g_autofree char *long_name = g_strnfill(200, 'n');
	struct shmbus_channel *news = open_channel(bus, "news", 0), *full;
	struct shmbus_message message;

	open_channel(bus, long_name, SHMBUS_LOSSY);
	post_each_kind(open_channel(bus, "news", SHMBUS_POST_ONLY));
	/* One stops at the large message, and so pins it. */
	for (size_t i = 0; role == ROLE_FIRST_LIVING && i < G_N_ELEMENTS(sizes); i++)
		require(shmbus_receive(news, &message, 0) == 0);
	if (role == ROLE_SECOND_LIVING)
		require(shmbus_channel_watch(news, NULL) == 0);
	shmbus_channel_close(open_channel(bus, "unused", 0));
	/* A ring that has been lapped, and that a living listener leaves room in for two posts. */
	full = open_channel(bus, "full", SHMBUS_POST_ONLY);
	if (role == ROLE_SECOND_LIVING)
		open_channel(bus, "full", 0);
	for (int i = 0; i < (role == ROLE_SECOND_LIVING ? RING_POSTS - 2 : 4); i++)
		require(shmbus_post(full, "x", 1, 0) == 0);
}

static void touch_channel(void *, const struct shmbus_channel_info *channel)
{
	touch_text(channel->name);
	touch(channel->listeners, channel->listener_count * sizeof(*channel->listeners));
}

static void look(struct shmbus *bus)
{
	succeeds(shmbus_channel_query(bus, touch_channel, NULL));
}

static void receive_some(struct shmbus_channel *channel, int count)
{
	struct shmbus_message message;

	for (int rc = 0; count-- && (rc == 0 || rc == -EOVERFLOW);) {
		rc = shmbus_receive(channel, &message, BRIEFLY);
		if (rc == 0)
			touch(message.data, message.size);
		succeeds(rc);
	}
}

static void use_channel(struct shmbus *bus, const char *name)
{
	struct shmbus_channel *historian = open_channel(bus, name, SHMBUS_LOSSY);
	struct shmbus_channel *member = open_channel(bus, name, 0);
	struct shmbus_channel *bully = open_channel(bus, name, SHMBUS_POST_ONLY | SHMBUS_OVERRUN);

	receive_some(historian, 40);
	post_each_kind(member);
	post_each_kind(bully);
	receive_some(member, 6);
	shmbus_channel_cancel(member);
	succeeds(shmbus_channel_watch(member, NULL));
	take_events(bus);
	receive_some(member, 6);
	shmbus_channel_close(bully);
	shmbus_channel_close(member);
	shmbus_channel_close(historian);
}

static void use(struct shmbus *bus)
{
	g_autofree char *long_name = g_strnfill(300, 'm');

	use_channel(bus, "news");
	use_channel(bus, "full");
	use_channel(bus, long_name);
}

const struct feature channel_feature = { populate, look, use };
