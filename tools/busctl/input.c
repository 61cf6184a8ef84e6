#include "input.h"

#include "cli.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define READ_SIZE (64 * 1024)
#define UTF8_MARK "\xef\xbb\xbf"
/* What a line may carry beyond the limit and then lose. */
#define LINE_TRIMMINGS (sizeof(UTF8_MARK "\r") - 1)

static size_t pending(const struct input *input)
{
	return input->buffer ? input->buffer->len - input->consumed : 0;
}

/* read(2) itself, since stdio would hold a line back until its buffer was full. */
static bool read_more(struct input *input)
{
	size_t kept = pending(input);
	ssize_t count;

	if (!input->buffer)
		input->buffer = g_byte_array_new();
	if (input->consumed)
		g_byte_array_remove_range(input->buffer, 0, (guint)input->consumed);
	input->consumed = 0;
	g_byte_array_set_size(input->buffer, (guint)kept + READ_SIZE);
	while ((count = read(STDIN_FILENO, input->buffer->data + kept, READ_SIZE)) < 0 &&
	       (errno == EAGAIN || errno == EINTR))
		poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
	if (count < 0)
		input->status = complain(EX_IOERR, "cannot read the input: %s", strerror(errno));
	g_byte_array_set_size(input->buffer, (guint)(kept + (size_t)MAX(count, 0)));
	input->ended = count <= 0;
	return !input->ended;
}

bool input_all(struct input *input, struct shmbus_payload *all)
{
	while (pending(input) <= input->limit && read_more(input))
		;
	if (pending(input) > input->limit)
		input->status = complain(EX_DATAERR, "the input is larger than the limit of %s",
					 input->limit_text);
	*all = (struct shmbus_payload){ input->buffer->data, input->buffer->len };
	return !input->status;
}

/* A byte order mark and then an ASCII character, as Windows tools write. */
static bool is_utf16(const guint8 *bytes, size_t size)
{
	return size >= 4 && ((memcmp(bytes, "\xff\xfe", 2) == 0 && bytes[2] && !bytes[3]) ||
			     (memcmp(bytes, "\xfe\xff", 2) == 0 && !bytes[2] && bytes[3]));
}

/* In UTF-16 an empty first line has one more byte, which may come in a read of its own. */
static bool may_yet_be_utf16(const struct input *input)
{
	return !input->line && pending(input) == 3 &&
	       memcmp(input->buffer->data, "\xff\xfe\n", 3) == 0;
}

bool input_line(struct input *input, struct shmbus_payload *line)
{
	const guint8 *start, *newline = NULL;
	size_t searched = 0, size;

	do {
		if (may_yet_be_utf16(input) && !input->ended)
			read_more(input);
		if (pending(input) > searched)
			newline = memchr(input->buffer->data + input->consumed + searched, '\n',
					 pending(input) - searched);
		searched = pending(input);
	} while (!newline && !input->ended && searched <= input->limit + LINE_TRIMMINGS &&
		 read_more(input));
	if (input->status || !pending(input))
		return false;
	start = input->buffer->data + input->consumed;
	size = newline ? (size_t)(newline - start) : pending(input);
	if (input->line++ == 0 && is_utf16(start, pending(input))) {
		input->status = complain(EX_DATAERR, "the input is UTF-16; convert it to UTF-8");
		return false;
	}
	input->consumed += size + (newline != NULL);
	if (input->line == 1 && size >= strlen(UTF8_MARK) &&
	    memcmp(start, UTF8_MARK, strlen(UTF8_MARK)) == 0) {
		start += strlen(UTF8_MARK);
		size -= strlen(UTF8_MARK);
	}
	if (size && start[size - 1] == '\r')
		size--;
	if (size > input->limit)
		input->status = complain(EX_DATAERR, "line %zu is longer than the limit of %s",
					 input->line, input->limit_text);
	*line = (struct shmbus_payload){ start, size };
	return !input->status;
}

void input_free(struct input *input)
{
	if (input->buffer)
		g_byte_array_unref(input->buffer);
}
