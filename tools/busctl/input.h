/* Reading stdin, whole or by lines, in no more memory than the longest piece needs. */
#ifndef BUSCTL_INPUT_H
#define BUSCTL_INPUT_H

#include <glib.h>
#include <shmbus.h>

struct input {
	/* The longest piece that is accepted, and how to say so. */
	size_t limit;
	const char *limit_text;
	/* The number of the line last given. */
	size_t line;
	/* After a failure, which has been reported, the exit status. */
	int status;
	GByteArray *buffer;
	size_t consumed;
	bool ended;
};

/* Each piece is valid until the next call. False at the end, or after a failure. */
bool input_all(struct input *input, struct shmbus_payload *all);

/* Without its LF or CRLF, which the last line may lack, and without a UTF-8 byte order mark. */
bool input_line(struct input *input, struct shmbus_payload *line);

void input_free(struct input *input);

#endif
