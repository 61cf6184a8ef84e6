#include "census.h"

#include "allocator.h"
#include "cache/members.h"
#include "channel/ring.h"
#include "client/bus.h"
#include "lock/table.h"
#include "service/registry.h"
#include "store/layout.h"

#include <glib.h>
#include <stdio.h>

static int count_files(const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	int count = 0;

	while (g_dir_read_name(folder))
		count++;
	return count;
}

static uint64_t mapped_bytes(void)
{
	g_autofree char *maps = NULL;
	uint64_t bytes = 0;

	g_file_get_contents("/proc/self/maps", &maps, NULL, NULL);
	for (char *rest = maps, *line; (line = strsep(&rest, "\n")) && *line;) {
		uint64_t start = strtoull(line, &line, 16);

		if (!strchr(line, '['))
			bytes += strtoull(line + 1, NULL, 16) - start;
	}
	return bytes;
}

struct process_census census_of_process(void)
{
	struct process_census census = { .descriptors = count_files("/proc/self/fd"),
					 .threads = count_files("/proc/self/task"),
					 .mapped_bytes = mapped_bytes() };

	census.blocks = allocator_blocks_in_use();
	return census;
}

struct count {
	struct client *self;
	struct bus_census census;
};

static void count_seats(struct count *count, const word *first)
{
	struct seat_walk walk = seat_walk(&count->self->segment, first);
	struct seat *seat;

	for_each_seat(seat, walk)
		count->census.seats += client_is_alive(count->self, load(&seat->owner));
}

static int count_entry(void *count, void *entry, uint32_t)
{
	count_seats(count, &((struct name_entry *)entry)->seats);
	return 0;
}

static int count_channel(void *count, void *entry, uint32_t number)
{
	count_seats(count, &((struct channel_entry *)entry)->posters.first);
	return count_entry(count, entry, number);
}

struct bus_census census_of_bus(struct shmbus *bus)
{
	struct count count = { .self = &bus->client };

	for (uint32_t slot = 0; slot < client_slot_count(count.self); slot++) {
		uint64_t state = load(&client_slot_of(count.self, slot)->state);

		count.census.slots += slot_state_phase(state) == SLOT_JOINING ||
				      client_is_alive(count.self, slot_state_id(state));
	}
	name_visit(count.self, &channel_kind, count_channel, &count);
	name_visit(count.self, &lock_kind, count_entry, &count);
	name_visit(count.self, &service_kind, count_entry, &count);
	name_visit(count.self, &cache_kind, count_entry, &count);
	count_channel(&count, &store_root(count.self)->log, 0);
	count_seats(&count, &client_root(count.self)->watchers);
	return count.census;
}
