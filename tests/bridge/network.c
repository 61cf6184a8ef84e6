#include "network.h"

#define LISTENING "Listening for client connections on 127.0.0.1:"

struct child *start_broker(const char *configuration)
{
	static long port = -1;
	g_autofree char *command = g_strdup_printf(
		"env PATH=\"$PATH:/usr/sbin\" nats-server -c broker.conf -a 127.0.0.1 -p %ld",
		port);
	g_autofree char *text = g_strconcat("server_name: test\n", configuration, "\n", NULL);
	g_autofree char *url = NULL;
	struct child *broker;

	must(g_file_set_contents("broker.conf", text, -1, NULL));
	broker = start("broker", command);
	await_contents("broker.err", "Server is ready");
	port = strtol(strstr(contents("broker.err"), LISTENING) + strlen(LISTENING), NULL, 10);
	url = g_strdup_printf("nats://127.0.0.1:%ld", port);
	setenv("URL", url, true);
	setenv("PORT", strrchr(url, ':') + 1, true);
	return broker;
}

struct child *start_standby(const char *job, const char *arguments)
{
	g_autofree char *command =
		g_strdup_printf("busctl --bus %c bridge --nats \"$URL\" %s", *job, arguments);

	return start(job, command);
}

struct child *start_bridge(const char *job, const char *arguments)
{
	struct child *bridge = start_standby(job, arguments);

	await_bridging(job, 1);
	return bridge;
}

static unsigned count_bridging(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(contents(path), "bridging\n", -1);

	return *parts ? g_strv_length(parts) - 1 : 0;
}

void await_bridging(const char *job, unsigned times)
{
	g_autofree char *path = g_strconcat(job, ".err", NULL);

	await_contents(path, "bridging\n");
	EVENTUALLY(count_bridging(path) >= times);
}

struct shmbus *open_machine(const char *name)
{
	struct shmbus *bus;

	must_succeed(shmbus_open(name, NULL, &bus));
	return CLOSE_LATER(shmbus_close, bus);
}

struct shmbus_channel *open_listener(const char *machine, const char *channel)
{
	return open_channel(open_machine(machine), channel, 0);
}

struct shmbus_channel *open_sender(const char *machine, const char *channel)
{
	return open_channel(open_machine(machine), channel, SHMBUS_POST_ONLY);
}

uint64_t expect_gap(struct shmbus_channel *listener)
{
	struct shmbus_message message;

	must(shmbus_receive(listener, &message, PATIENCE) == -EOVERFLOW);
	return message.lost;
}

unsigned expect_text_after_gaps(struct shmbus_channel *listener, const char *text)
{
	struct shmbus_message message;
	unsigned gaps = 0;
	int rc;

	while ((rc = shmbus_receive(listener, &message, PATIENCE)) == -EOVERFLOW)
		gaps++;
	must(rc == 0 && message.size == strlen(text) &&
	     memcmp(message.data, text, message.size) == 0);
	return gaps;
}

size_t private_memory(const struct child *child)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", child->pid);
	const char *line = strstr(contents(path), "RssAnon:");

	must(line);
	return strtoul(line + strlen("RssAnon:"), NULL, 10) * KIB;
}
