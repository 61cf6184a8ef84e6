/*
 * Nothing here knows the layout, so a new structure is damaged as soon as a feature makes one. A
 * cache line counts as being in use if it is not all zero.
 */
#include "damage.h"

#include "fuzz.h"

#include <unistd.h>

#define LINE 64
#define WORDS_PER_LINE (LINE / sizeof(uint64_t))
/* Of a long run of lines only the ends count, or rings and payloads would take every edit. */
#define RUN_END_LINES 24

enum edit_kind {
	SET,
	SET_NEGATIVE,
	CLEAR,
	ADD,
	SUBTRACT,
	FLIP_BIT,
	SET_BYTE,
	COPY_WORD,
	LINK_TO_LINE,
	LINK_NEAR_END,
	COPY_LINE,
	CLEAR_LINE,
	SET_ANYWHERE,
	TRUNCATE,
	EDIT_KINDS
};

void for_each_extent(int fd, void (*visit)(void *context, uint64_t offset, GBytes *bytes),
		     void *context)
{
	for (off_t start, end = 0; (start = lseek(fd, end, SEEK_DATA)) >= 0;) {
		g_autoptr(GBytes) bytes = NULL;
		void *data;

		end = lseek(fd, start, SEEK_HOLE);
		data = g_malloc((size_t)(end - start));
		require(pread(fd, data, (size_t)(end - start), start) == end - start);
		bytes = g_bytes_new_take(data, (size_t)(end - start));
		visit(context, (uint64_t)start, bytes);
	}
}

struct line {
	uint64_t offset;
	/* 0 if it is all zero. */
	uint64_t digest;
};

static uint64_t digest_of(const uint64_t *words)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < WORDS_PER_LINE; i++)
		digest = digest * 31 + words[i];
	return digest;
}

static void add_lines(void *lines, uint64_t offset, GBytes *bytes)
{
	const uint64_t (*data)[WORDS_PER_LINE] = g_bytes_get_data(bytes, NULL);
	size_t count = g_bytes_get_size(bytes) / LINE;

	for (size_t first = 0, end = 0; first < count; first = ++end) {
		while (end < count && digest_of(data[end]))
			end++;
		/* The zero line after a run may be the rest of its last structure. */
		for (size_t i = first; end > first && i < MIN(end + 1, count); i++)
			if (i - first < RUN_END_LINES || end - i < RUN_END_LINES)
				g_array_append_vals(
					lines,
					&(struct line){ offset + i * LINE, digest_of(data[i]) }, 1);
	}
}

GArray *find_lines_in_use(int fd)
{
	GArray *lines = g_array_new(false, false, sizeof(struct line));

	for_each_extent(fd, add_lines, lines);
	return lines;
}

static GArray *find_changes(const GArray *before, const GArray *now)
{
	GArray *changes = g_array_new(false, false, sizeof(struct line));

	for (guint old = 0, i = 0; before && before->len && i < now->len; i++) {
		const struct line *line = &g_array_index(now, struct line, i);

		while (old + 1 < before->len &&
		       g_array_index(before, struct line, old).offset < line->offset)
			old++;
		if (g_array_index(before, struct line, old).digest != line->digest)
			g_array_append_vals(changes, line, 1);
	}
	return changes;
}

static uint64_t pick_word(const GArray *lines, uint32_t number)
{
	return g_array_index(lines, struct line, number / WORDS_PER_LINE % lines->len).offset +
	       number % WORDS_PER_LINE * sizeof(uint64_t);
}

static uint64_t read_word(int fd, uint64_t offset)
{
	uint64_t value = 0;

	require(pread(fd, &value, sizeof(value), (off_t)offset) >= 0);
	return value;
}

static void write_word(int fd, uint64_t offset, uint64_t value)
{
	require(pwrite(fd, &value, sizeof(value), (off_t)offset) == sizeof(value));
}

static uint64_t edited(int fd, const GArray *lines, struct edit edit, uint64_t value)
{
	unsigned shift = edit.shift % 64;
	/* Half are small, since a value that is nearly right gets past the most checks. */
	uint64_t amount = (uint64_t)(edit.operand % 4 + 1) << (edit.shift < 128 ? shift : 0);

	switch (edit.kind % EDIT_KINDS) {
	case SET:
		return amount;
	case SET_NEGATIVE:
		return -amount;
	case ADD:
		return value + amount;
	case SUBTRACT:
		return value - amount;
	case FLIP_BIT:
		return value ^ UINT64_C(1) << shift;
	case SET_BYTE:
		return value ^ (uint64_t)(uint8_t)edit.operand << (shift & ~7u);
	case COPY_WORD:
		return read_word(fd, pick_word(lines, edit.operand));
	case LINK_TO_LINE:
		return pick_word(lines, edit.operand) / LINE * LINE;
	case LINK_NEAR_END:
		return (uint64_t)lseek(fd, 0, SEEK_END) - edit.operand % 8 * LINE;
	default:
		return 0;
	}
}

static void apply(int fd, const GArray *lines, struct edit edit, bool is_mapped)
{
	uint64_t offset = pick_word(lines, edit.target), line = offset / LINE * LINE;
	uint64_t other = pick_word(lines, edit.operand) / LINE * LINE;
	unsigned kind = edit.kind % EDIT_KINDS;

	if (kind == TRUNCATE && !is_mapped)
		require(ftruncate(fd, (off_t)offset) == 0);
	else if (kind == SET_ANYWHERE)
		write_word(fd, edit.operand % (line + LINE) & ~UINT64_C(7), read_word(fd, offset));
	else if (kind == COPY_LINE || kind == CLEAR_LINE)
		for (unsigned at = 0; at < LINE; at += sizeof(uint64_t))
			write_word(fd, line + at,
				   kind == COPY_LINE ? read_word(fd, other + at) : 0);
	else
		write_word(fd, offset, edited(fd, lines, edit, read_word(fd, offset)));
}

void damage_file(int fd, const struct edit *edits, size_t count, const GArray *earlier)
{
	g_autoptr(GArray) lines = find_lines_in_use(fd), changes = find_changes(earlier, lines);

	for (size_t i = 0; lines->len && i < count; i++)
		apply(fd, changes->len && edits[i].target > UINT16_MAX / 2 ? changes : lines,
		      edits[i], earlier != NULL);
}
