#include "recording.h"

#include "cli.h"

/* Raise it only if an older reader would misread a line. Every earlier version must stay readable.
 */
#define RECORDING_VERSION 1

static const char *const format_names[] = { [SHMBUS_PLAIN] = "plain",
					    [SHMBUS_BINARY] = "binary",
					    [SHMBUS_CLONE] = "clone" };

json_t *recording_encode(const char *channel, const struct shmbus_message *message)
{
	json_t *record = json_pack("{si ss}", "version", RECORDING_VERSION, "type",
				   message->lost ? "gap" : "message");

	if (channel)
		text_set(record, "channel", channel, strlen(channel));
	else
		json_object_update_new(record, json_pack("{sn sb}", "channel", "direct", true));
	json_object_set_new(record, "sequence", json_integer((json_int_t)message->sequence));
	if (message->lost) {
		json_object_set_new(record, "lost", json_integer((json_int_t)message->lost));
		return record;
	}
	if (message->index)
		json_object_set_new(record, "index", json_integer((json_int_t)message->index));
	if (message->format && message->format < G_N_ELEMENTS(format_names))
		json_object_set_new(record, "format", json_string(format_names[message->format]));
	json_object_set_new(record, "sender", text_id(message->sender));
	text_set(record, "data", message->data, message->size);
	return record;
}

static int decode_record(const json_t *record, size_t number, GBytes **payload,
			 enum shmbus_format *format)
{
	json_int_t version = RECORDING_VERSION;
	const char *type = "message", *format_name = format_names[SHMBUS_PLAIN];
	json_error_t error;

	if (json_unpack_ex((json_t *)record, &error, 0, "{s?I s?s s?s}", "version", &version,
			   "type", &type, "format", &format_name) < 0)
		return complain(EX_DATAERR, "line %zu is not a record of listen --json: %s", number,
				error.text);
	if (version < 1 || version > RECORDING_VERSION)
		return complain(EX_DATAERR,
				"line %zu has format version %lld, but this build reads up to %d",
				number, version, RECORDING_VERSION);
	if (strcmp(type, "gap") == 0)
		return complain(EX_OK, "line %zu: the recording has a gap here", number);
	if (strcmp(type, "message") != 0)
		return complain(EX_DATAERR, "line %zu has the unknown type \"%s\"", number, type);
	if (text_flag(record, "direct"))
		return complain(EX_OK, "line %zu: a direct message is not replayed to others",
				number);
	for (*format = SHMBUS_PLAIN; strcmp(format_name, format_names[*format]) != 0;)
		if (++*format == G_N_ELEMENTS(format_names))
			return complain(EX_DATAERR, "line %zu has the unknown format \"%s\"",
					number, format_name);
	*payload = text_get(record, "data");
	if (!*payload)
		return complain(
			EX_DATAERR,
			"line %zu needs either a string \"data\" or a valid \"data_base64\"",
			number);
	return EX_OK;
}

int recording_decode(struct shmbus_payload line, size_t number, GBytes **payload,
		     enum shmbus_format *format)
{
	const char *text = line.data;
	json_error_t error;
	json_t *record;
	int status;

	*payload = NULL;
	while (line.size && g_ascii_isspace(text[line.size - 1]))
		line.size--;
	if (!line.size)
		return EX_OK;
	record = json_loadb(text, line.size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
	if (!record)
		return complain(EX_DATAERR, "line %zu is not one JSON object: %s", number,
				error.text);
	status = decode_record(record, number, payload, format);
	json_decref(record);
	return status;
}
