#include "pattern.h"
#include "worker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define BATCH_MAX 4
#define SIZE_MAX_POSTED 200000
#define RECEIVES_AT_ONCE 20000

const char *const channel_names[CHANNELS] = { "first", "second", "overrun" };

/* The size follows from the number, so a receiver can check both. */
static size_t size_of(uint64_t number)
{
	uint64_t mixed = number * UINT64_C(0x9e3779b97f4a7c15) >> 40;

	if (mixed % 256 == 0)
		return 8 + mixed / 256 * 3 % (SIZE_MAX_POSTED - 8);
	return mixed % 2 ? 8 : 8 + mixed % (mixed % 16 ? 120 : 9000);
}

/* Such a failure is too rare to be repeated at will, so it says all that it can. False. */
static bool describe_damage(uint64_t object, const struct shmbus_message *message, uint64_t number)
{
	g_autofree uint64_t *due = g_malloc(message->size);
	const uint64_t *words = message->data;
	size_t first = 0, last = 0, count = 0;

	fill_pattern(due, message->size, number);
	for (size_t i = 0; i < message->size / sizeof(*due); i++) {
		if (words[i] == due[i])
			continue;
		first = count++ ? first : i;
		last = i;
	}
	dprintf(STDERR_FILENO,
		"post %#" PRIx64 " on %" PRIu64 " (sequence %" PRIu64
		", index %u, format %u, at %p) "
		"has %zu of %zu bytes; %zu words differ from %zu to %zu, the first being %#" PRIx64
		"\n",
		number, object, message->sequence, message->index, message->format, message->data,
		message->size, size_of(number), count, first, last, words[first]);
	return false;
}

void messages_note(struct worker *worker, uint64_t object, const struct shmbus_message *message)
{
	uint64_t number, form = message->lost ? FORM_GAP : message->format;

	if (message->lost && !message->sender) {
		history_add(MISSED, object, message->lost, 0, 0);
		return;
	}
	REQUIRE(message->lost || message->size >= sizeof(number));
	number = message->lost ? message->lost : *(const uint64_t *)message->data;
	REQUIRE(message->lost ||
		(message->size == size_of(number) &&
		 has_pattern(message->data, message->size, number)) ||
		describe_damage(object, message, number));
	if (form != SHMBUS_PLAIN)
		history_add(FORM_SEEN, object, form, 0, 0);
	history_add(RECEIVED, object, number, message->sequence, message->sender);
	worker->peers[0] = message->sender;
}

void messages_reopen(struct worker *worker)
{
	static const uint32_t choices[] = { 0, 0, 0, SHMBUS_LOSSY, SHMBUS_POST_ONLY };
	unsigned index = roll(worker, CHANNELS);
	struct worker_channel *channel = &worker->channels[index];
	struct shmbus_channel_options options = {
		.size = sizeof(options), .flags = choices[roll(worker, G_N_ELEMENTS(choices))]
	};

	shmbus_channel_close(channel->handle);
	channel->listens = options.flags != SHMBUS_POST_ONLY;
	channel->watched = channel->listens && roll(worker, 2);
	if (index == OVERRUN_CHANNEL && roll(worker, 2))
		options.flags |= SHMBUS_OVERRUN;
	history_add(OPENING, index, 0, 0, 0);
	REQUIRE(shmbus_channel_open(worker->bus, channel_names[index], &options,
				    &channel->handle) == 0);
	if (channel->listens)
		history_add(LISTENING, index, options.flags & SHMBUS_LOSSY, 0, 0);
	if (channel->watched)
		REQUIRE(shmbus_channel_watch(channel->handle, GUINT_TO_POINTER(index)) == 0);
}

static int post_in_place(struct shmbus_channel *channel, uint64_t number, int64_t timeout)
{
	void *room;
	int rc = shmbus_reserve(channel, size_of(number), timeout, &room);

	if (rc < 0)
		return rc;
	fill_pattern(room, size_of(number), number);
	rc = shmbus_commit(channel, size_of(number), timeout);
	shmbus_abandon(channel);
	return rc;
}

/* With no channel, by shmbus_send(). */
static int post_once(struct worker *worker, uint64_t object, struct shmbus_channel *channel)
{
	static uint64_t buffers[BATCH_MAX][SIZE_MAX_POSTED / 8];
	unsigned way = channel ? roll(worker, 8) : 0,
		 count = way == 1 ? 1 + roll(worker, BATCH_MAX) : 1;
	uint64_t first = (uint64_t)worker->number << SERIAL_BITS | worker->serial;
	struct shmbus_payload messages[BATCH_MAX] = {};
	unsigned form = way == 3 ? 1 + roll(worker, object < CHANNELS ? FORM_GAP : SHMBUS_CLONE)
				 : SHMBUS_PLAIN;
	struct shmbus_position position = {};
	int64_t timeout = roll_timeout(worker);
	int rc;

	for (unsigned i = 0; i < count; i++) {
		messages[i] = (struct shmbus_payload){ buffers[i], size_of(first + i) };
		fill_pattern(buffers[i], messages[i].size, first + i);
	}
	worker->serial += count;
	history_add(POSTING, object, first, count, form);
	if (!channel)
		rc = shmbus_send(worker->bus, object, messages->data, messages->size, timeout);
	else if (way == 1)
		rc = shmbus_post_batch(channel, messages, count, timeout);
	else if (way == 2)
		rc = post_in_place(channel, first, timeout);
	else if (form == FORM_GAP)
		rc = shmbus_post_gap(channel, first, timeout);
	else if (form != SHMBUS_PLAIN)
		rc = shmbus_post_as(channel, form, messages->data, messages->size, timeout);
	else
		rc = shmbus_post(channel, messages->data, messages->size, timeout);
	if (rc == 0 && object < CHANNELS && !roll(worker, 8))
		REQUIRE(shmbus_channel_position(channel, &position) == 0 &&
			position.first_sequence <= position.posted_sequence &&
			position.posted_sequence < position.next_sequence);
	history_add(POSTED, object, (uint64_t)rc, position.posted_sequence, 0);
	REQUIRE(rc == 0 || rc == -EAGAIN || rc == -ETIMEDOUT ||
		(rc == -ESRCH && object >= CHANNELS));
	return rc;
}

static void post_burst(struct worker *worker, uint64_t object, struct shmbus_channel *channel)
{
	unsigned left = 1 + roll(worker, roll(worker, 100) ? 8 : 8000);

	while (left-- && post_once(worker, object, channel) == 0)
		;
}

void messages_post(struct worker *worker)
{
	unsigned index = roll(worker, CHANNELS);

	if (worker->channels[index].handle)
		post_burst(worker, index, worker->channels[index].handle);
}

void messages_send(struct worker *worker)
{
	uint64_t peer = worker->peers[roll(worker, G_N_ELEMENTS(worker->peers))];
	struct shmbus_channel *channel = NULL;
	int rc = peer && roll(worker, 2) ? shmbus_peer_open(worker->bus, peer, &channel) : 0;

	REQUIRE(rc == 0 || rc == -ESRCH);
	if (peer)
		post_burst(worker, peer, channel);
	shmbus_channel_close(channel);
}

void messages_receive(struct worker *worker)
{
	unsigned index = roll(worker, CHANNELS);
	struct shmbus_message message;

	for (int taken = 0; worker->channels[index].listens && taken < RECEIVES_AT_ONCE; taken++) {
		uint64_t before = history_now();
		int rc = shmbus_receive(worker->channels[index].handle, &message,
					taken ? 0 : roll_timeout(worker) / 8);

		if (rc == -EAGAIN || rc == -ETIMEDOUT) {
			history_add(DRAINED, index, before, 0, 0);
			return;
		}
		REQUIRE(rc == 0 || rc == -EOVERFLOW);
		messages_note(worker, index, &message);
	}
}

void messages_close(struct worker *worker)
{
	for (int i = 0; i < CHANNELS; i++)
		shmbus_channel_close(worker->channels[i].handle);
}
