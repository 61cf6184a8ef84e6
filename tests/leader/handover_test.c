/* A successor starts only when nothing of its predecessor is left. */
#include "test.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/socket.h>

SUITE(handover);

#define KILLS 200
#define STANDBYS 3
/* An exit closes files one by one; these lie between the bus's and the resource's. */
#define SOCKETS_BETWEEN 200

struct office {
	struct sockaddr_in address;
	/* The leader keeps writing its token here. */
	volatile uint64_t token;
	volatile int candidates;
};

struct resources {
	struct office *office;
	int record_locked;
	int flocked;
	int port;
};

static void open_resources(struct resources *resources)
{
	resources->record_locked = open("record-locked", O_RDWR | O_CREAT, 0600);
	resources->flocked = open("flocked", O_RDWR | O_CREAT, 0600);
	resources->port = socket(AF_INET, SOCK_STREAM, 0);
}

static void *keep_writing(void *argument)
{
	struct office *office = argument;

	for (uint64_t token = office->token;; sched_yield()) {
		must(office->token == token);
		office->token = token;
	}
}

static int take_office(void *context, const struct shmbus_grant *grant)
{
	struct resources *resources = context;
	struct office *office = resources->office;

	must_succeed(
		fcntl(resources->record_locked, F_SETLK, &(struct flock){ .l_type = F_WRLCK }));
	must_succeed(flock(resources->flocked, LOCK_EX | LOCK_NB));
	must_succeed(bind(resources->port, (struct sockaddr *)&office->address,
			  sizeof(office->address)));
	must_succeed(listen(resources->port, 1));
	must(grant->previous == (office->token ? SHMBUS_PREVIOUS_DIED : SHMBUS_PREVIOUS_NONE));
	must(grant->token > office->token);
	office->token = grant->token;
	g_thread_new(NULL, keep_writing, office);
	say(0);
	return 0;
}

static void stand(void *office)
{
	struct resources resources = { .office = office };
	bool resources_first = resources.office->candidates % 2;
	struct shmbus_leader_callbacks callbacks = { .size = sizeof(callbacks),
						     .start = take_office,
						     .context = &resources };
	struct shmbus *bus = resources_first ? NULL : open_bus();

	if (resources_first)
		open_resources(&resources);
	for (int i = 0; i < SOCKETS_BETWEEN; i++)
		must(socket(AF_INET, SOCK_STREAM, 0) >= 0);
	if (resources_first)
		bus = open_bus();
	else
		open_resources(&resources);
	must_succeed(shmbus_lead(open_election(bus, "db"), &callbacks, PATIENCE));
}

/* On a loopback address of this test's own, so that nothing else takes the port between terms. */
static struct sockaddr_in private_address(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(0x7f400000 | (uint32_t)getpid()) };
	int probe = socket(AF_INET, SOCK_STREAM, 0);

	must_succeed(bind(probe, (struct sockaddr *)&address, sizeof(address)));
	must_succeed(
		getsockname(probe, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }));
	close(probe);
	return address;
}

TEST(handover, each_successor_gets_the_file_locks_and_the_port_at_its_first_try)
{
	struct office *office = shared_memory(sizeof(*office));
	struct child *candidates[KILLS + STANDBYS + 1] = {};
	struct shmbus *bus = open_bus();

	office->address = private_address();
	for (int term = 0; term <= KILLS; term++) {
		for (; office->candidates <= term + STANDBYS; office->candidates++) {
			candidates[office->candidates] = spawn(stand, office);
			EVENTUALLY((int)strlen(lock_picture(bus, "db")) >
				   office->candidates - term);
		}
		hear(candidates[term]);
		cr_assert_str_eq(lock_picture(bus, "db"), "Xxxx");
		kill_child(candidates[term]);
	}
}
