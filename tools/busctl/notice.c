#include "notice.h"

#include "cli.h"
#include "survey.h"

#include <unistd.h>

struct notice {
	struct shmbus *bus;
	GAsyncQueue *ended;
	GThread *thread;
};

static void tell_for_whom(const struct survey *survey, const json_t *own)
{
	const char *blocker =
		json_string_value(json_array_get(json_object_get(own, "blocked_by"), 0));
	g_autofree char *name = text_shown(own, "name"), *holder = NULL;
	size_t holders = 0, ahead = 0, i;
	json_t *row;

	json_array_foreach(survey->locks, i, row) {
		if (row == own)
			break;
		if (!text_equal(row, own, "name"))
			continue;
		if (!text_string(row, "token"))
			ahead++;
		else if (holders++ == 0)
			holder = text_client(row);
	}
	if (blocker && holder)
		complain(EX_OK, "waiting for lock \"%s\", held by %s%s%s", name, holder,
			 holders > 1 ? " and others" : "", ahead ? "; others wait ahead" : "");
	json_array_foreach(survey->cycles, i, row)
		if (text_flag(own, "cycle"))
			complain(EX_OK, "%s", json_string_value(row));
}

static void *tell_if_still_waiting(void *context)
{
	struct notice *notice = context;
	json_t *client = text_id(shmbus_client_id(notice->bus)), *row;
	struct survey survey = {};
	size_t i;

	if (!g_async_queue_timeout_pop(notice->ended, NOTICE_AFTER / NS_PER_MICROSECOND) &&
	    survey_take(notice->bus, SURVEY_LOCKS, &survey) == 0)
		json_array_foreach(survey.locks, i, row)
			if (json_equal(json_object_get(row, "client"), client))
				tell_for_whom(&survey, row);
	survey_free(&survey);
	json_decref(client);
	return NULL;
}

struct notice *notice_begin(struct shmbus *bus)
{
	struct notice *notice;

	if (!isatty(STDERR_FILENO))
		return NULL;
	notice = g_new(struct notice, 1);
	notice->bus = bus;
	notice->ended = g_async_queue_new();
	notice->thread = g_thread_new("notice", tell_if_still_waiting, notice);
	return notice;
}

void notice_end(struct notice *notice)
{
	if (!notice)
		return;
	g_async_queue_push(notice->ended, notice);
	g_thread_join(notice->thread);
	g_async_queue_unref(notice->ended);
	g_free(notice);
}
