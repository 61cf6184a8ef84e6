#include "channel/pressure.h"

#include "channel/backlog.h"
#include "client/sleep.h"
#include "os/spin.h"

/* Each look at a cursor takes its cache line from the listener, so looks are this far apart. */
#define LOOK_INTERVAL MICROSECOND
#define YIELDS_MAX 8
/* A sender that took less room than this would soon survey again, and slow the listener down. */
#define SCANT_ROOM 128

/*
 * The first sleep is for a comfortable amount of room, later ones for any. They start short and
 * double, which also bounds the cost of the wake-up that channel_publish_cursor() can miss.
 */
#define FIRST_SLEEP MILLISECOND

static bool has_reached(const struct survey *survey, uint64_t position)
{
	return load(&survey->slowest_seat->cursor) >= position ||
	       load(&survey->slowest_seat->listener) != survey->slowest_listener;
}

static int refusal(struct shmbus_channel *channel, const struct survey *survey, int code)
{
	char name[SHMBUS_NAME_MAX + 1] = "", who[CLIENT_DESCRIPTION_MAX];
	struct client *self = channel->ring.self;

	client_describe(self, listener_id(survey->slowest_listener), who);
	if (channel->recipient)
		return fail(code, "the inbox of %s is full", who);
	if (channel->ring.number == RING_OF_STORE)
		return fail(code, "the store's log is full: %s has not read its last %llu changes",
			    who, (unsigned long long)(survey->tail - survey->slowest));
	name_read(self, &channel->ring.shared->name, name);
	return fail(code, "channel \"%s\" is full: %s has not read its last %llu posts", name, who,
		    (unsigned long long)(survey->tail - survey->slowest));
}

static void yield_to_listener(struct shmbus_channel *channel, const struct survey *survey,
			      uint64_t position, const struct deadline *deadline)
{
	if (!channel->spin_adapts || deadline->timeout <= YIELD_SLOW)
		return;
	for (int i = 0; i < YIELDS_MAX && !has_reached(survey, position); i++)
		if (!yield_core(&channel->yielder))
			return;
}

static void spin_for_listener(struct shmbus_channel *channel, const struct survey *survey,
			      uint64_t position, int64_t end)
{
	uint64_t cursor = survey->slowest;

	/* One that stands still is not running, and may need this very core. */
	for (int looks = 0; !has_reached(survey, position) && clock_now() < end; looks++) {
		uint64_t now = load(&survey->slowest_seat->cursor);

		if (handle_is_interrupted(&channel->handle) || (looks > 1 && now == cursor))
			return;
		cursor = now;
		spin_for(LOOK_INTERVAL);
	}
}

static struct watch watch_cursor(struct channel_seat *seat, uint64_t goal)
{
	/* Armed first: the listener resets wake_at and then rings. */
	struct watch advanced = bell_arm(&seat->seat.bell);

	lower_to(&seat->wake_at, goal);
	return advanced;
}

bool pressure_has_eased(struct shmbus_channel *channel)
{
	struct sender *sender = &channel->sender;

	if (!sender->laggard || load(&sender->laggard->cursor) < sender->awaited)
		return false;
	sender->laggard = NULL;
	return true;
}

void pressure_add_to_sleep(struct shmbus_channel *channel, struct sleep *sleep)
{
	if (channel->sender.laggard)
		sleep_add_event(sleep,
				watch_cursor(channel->sender.laggard, channel->sender.awaited));
	sleep->is_over |= pressure_has_eased(channel);
}

int pressure_wait(struct shmbus_channel *channel, const struct survey *survey, uint64_t position,
		  struct patience *patience)
{
	struct channel_seat *seat = survey->slowest_seat;
	uint64_t comfort = pressure_comfort(survey, position), goal = position;
	struct watch advanced;
	int rc;

	if (channel_listens(channel) && !(channel->flags & SHMBUS_LOSSY) &&
	    channel->receiver.cursor < position) {
		rc = backlog_fill(channel, comfort);
		return channel->receiver.cursor >= position ? 0 : rc;
	}
	if (channel->before_waiting)
		channel->before_waiting(channel->handle.bus);
	if (has_reached(survey, position))
		return 0;
	rc = handle_may_wait(&channel->handle, &patience->deadline);
	if (rc < 0) {
		channel->sender.laggard = seat;
		channel->sender.awaited = comfort;
		return is_timeout(rc) ? refusal(channel, survey, rc) : rc;
	}
	if (!patience->sleep_span) {
		goal = comfort;
		yield_to_listener(channel, survey, goal, &patience->deadline);
		spin_for_listener(channel, survey, goal,
				  deadline_step(&patience->deadline, channel->spin_span));
	}
	if (has_reached(survey, position))
		return 0;
	patience->sleep_span = MIN(MAX(2 * patience->sleep_span, FIRST_SLEEP), BACKSTOP);
	advanced = watch_cursor(seat, goal);
	if (!has_reached(survey, goal))
		handle_sleep(&channel->handle, advanced, listener_id(survey->slowest_listener),
			     deadline_step(&patience->deadline, patience->sleep_span));
	return 0;
}

int pressure_await_entry(struct shmbus_channel *channel, struct patience *patience)
{
	struct sender *sender = &channel->sender;

	/* A handle's first post comes here, since it has no limit yet. */
	if (channel_listens(channel) && echoes_provide(&channel->receiver.echoes) < 0)
		return -ENOMEM;
	for (bool may_linger = patience->deadline.timeout;; may_linger = false) {
		struct survey survey;
		uint64_t limit;
		int rc = ring_survey(&channel->ring, sender->next, &survey);

		if (rc < 0)
			return rc;
		sender->next = survey.tail;
		limit = (channel->flags & SHMBUS_OVERRUN ? survey.tail : survey.slowest) +
			RING_SIZE;
		if (may_linger && limit > survey.tail && limit - survey.tail < SCANT_ROOM) {
			spin_for_listener(channel, &survey, survey.slowest + SCANT_ROOM,
					  deadline_step(&patience->deadline, channel->spin_span));
			continue;
		}
		rc = limit > survey.tail ? ring_back(&channel->ring, survey.tail, &limit)
					 : pressure_wait(channel, &survey,
							 survey.tail - RING_SIZE + 1, patience);
		if (rc < 0)
			return rc;
		if (limit > survey.tail) {
			sender->limit = limit;
			return 0;
		}
	}
}
