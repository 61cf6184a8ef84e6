/*
 * However stdin is cut into reads, its pieces are those that a plain split of the whole gives. The
 * input is the limit, the length of each read, and then the stream.
 */
#include "cli.h"
#include "fuzz.h"
#include "input.h"

#include <sys/socket.h>
#include <unistd.h>

/* Few enough for the socket to hold them all. */
#define READS_MAX 32

/* Each packet is one read. */
static void feed_stdin(const uint8_t *stream, size_t size, size_t step)
{
	int ends[2];

	require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
	for (size_t sent = 0, reads = 1; sent < size; reads++) {
		size_t length = reads == READS_MAX ? size - sent : MIN(step, size - sent);

		require(write(ends[1], stream + sent, length) == (ssize_t)length);
		sent += length;
	}
	require(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
}

static bool starts_with(const uint8_t *bytes, size_t size, const char *start)
{
	return size >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

static bool looks_like_utf16(const uint8_t *stream, size_t size)
{
	return size >= 4 && !stream[2] != !stream[3] &&
	       starts_with(stream, size, stream[2] ? "\xff\xfe" : "\xfe\xff");
}

static void check_whole(struct input *input, const uint8_t *stream, size_t size)
{
	struct shmbus_payload all;

	if (size > input->limit)
		require(!input_all(input, &all) && input->status == EX_DATAERR);
	else
		require(input_all(input, &all) && all.size == size &&
			memcmp(all.data, stream, size) == 0);
}

static void check_lines(struct input *input, const uint8_t *stream, size_t size)
{
	struct shmbus_payload line;

	for (size_t at = 0, number = 1; at < size; number++) {
		const uint8_t *start = stream + at, *newline = memchr(start, '\n', size - at);
		size_t length = newline ? (size_t)(newline - start) : size - at;

		at += length + 1;
		if (number == 1 && starts_with(start, length, "\xef\xbb\xbf")) {
			start += 3;
			length -= 3;
		}
		length -= length && start[length - 1] == '\r';
		if (length > input->limit || looks_like_utf16(stream, size)) {
			require(!input_line(input, &line) && input->status == EX_DATAERR);
			return;
		}
		require(input_line(input, &line) && input->line == number);
		require(line.size == length && memcmp(line.data, start, length) == 0);
	}
	require(!input_line(input, &line) && input->status == EX_OK);
}

static void check(void (*read_and_compare)(struct input *, const uint8_t *, size_t),
		  const uint8_t *data, size_t size)
{
	struct input input = { .limit = data[0], .limit_text = "a few bytes" };

	feed_stdin(data + 2, size - 2, data[1] + 1u);
	read_and_compare(&input, data + 2, size - 2);
	input_free(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size >= 2) {
		check(check_whole, data, size);
		check(check_lines, data, size);
	}
	return 0;
}
