/* The commands that print one part of a survey: locks, channels and peers. */
#include "cli.h"
#include "listing.h"
#include "output.h"
#include "survey.h"

static int finish(struct survey *survey, int rc)
{
	survey_free(survey);
	return conclude_look(rc);
}

int command_locks(int argc, char **argv)
{
	static const char *const columns[] = { "name", "state", "mode",  "for",        "client",
					       "pid",  "label", "token", "blocked_by", NULL };
	bool json = parse_listing(
		argc, argv,
		"Show each lock's holders, then its waiters in order, and any wait "
		"cycles. A hold is orphaned when its holder has died but may still act.");
	struct survey survey;
	int rc = survey_look(SURVEY_LOCKS, &survey);

	output_rows(json_incref(survey.locks), columns, json);
	for (size_t i = 0; !json && i < json_array_size(survey.cycles); i++)
		printf("%s%s\n", i ? "" : "\n",
		       json_string_value(json_array_get(survey.cycles, i)));
	return finish(&survey, rc);
}

int command_channels(int argc, char **argv)
{
	static const char *const columns[] = { "name",  "posts", "client", "pid",
					       "label", "lossy", "lag",    NULL };
	bool json = parse_listing(
		argc, argv,
		"Show each channel's listeners, and how many posts each has yet to read.");
	struct survey survey;
	int rc = survey_look(SURVEY_CHANNELS, &survey);

	output_rows(json ? json_incref(survey.channels) : survey_listeners(&survey), columns, json);
	return finish(&survey, rc);
}

int command_peers(int argc, char **argv)
{
	static const char *const columns[] = { "client", "pid",   "state", "for",
					       "unread", "label", NULL };
	bool json = parse_listing(
		argc, argv,
		"Show the bus's clients, and how many direct messages each has yet to read.");
	struct survey survey;
	int rc = survey_look(SURVEY_PEERS, &survey);

	output_rows(json_incref(survey.peers), columns, json);
	return finish(&survey, rc);
}
