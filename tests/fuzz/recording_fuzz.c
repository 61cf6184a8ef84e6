/* Any line is replayed or refused, and any message survives being recorded. */
#include "cli.h"
#include "fuzz.h"
#include "recording.h"

static void check_round_trip(const void *data, size_t size)
{
	g_autofree char *channel = fuzz_string(data, size);
	struct shmbus_message message = {
		.data = data, .size = size, .index = size % 2, .format = size % (SHMBUS_CLONE + 1)
	};
	enum shmbus_format format;
	json_auto_t *record = recording_encode(channel, &message);
	char *line = json_dumps(record, JSON_COMPACT);
	g_autoptr(GBytes) given = g_bytes_new(data, size), back = NULL;

	require(line && !strchr(line, '\n'));
	require(recording_decode((struct shmbus_payload){ line, strlen(line) }, 1, &back,
				 &format) == EX_OK);
	require(back && g_bytes_equal(back, given) && format == message.format);
	free(line);
}

int LLVMFuzzerInitialize(int *, char ***)
{
	/* Jansson's random seed would make each run take another course. */
	json_object_seed(1);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) payload = NULL;
	enum shmbus_format format;
	int status = recording_decode((struct shmbus_payload){ data, size }, 1, &payload, &format);

	require(status == EX_OK || (status == EX_DATAERR && !payload));
	if (payload)
		check_round_trip(g_bytes_get_data(payload, NULL), g_bytes_get_size(payload));
	check_round_trip(data, size);
	return 0;
}
