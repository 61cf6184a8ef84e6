/* The format on the wire, against a NATS client of the test's own. */
#include "network.h"

#include <nats/nats.h>

#define HEADER_SIZE 48
#define SUBJECT "shmbus.news"

SUITE(frames);

/* Written apart from the bridge's own code, from docs/bridge.md. */
struct header {
	uint16_t version;
	uint64_t origin, term, position, age;
	uint32_t parcel_size, offset;
};

static natsConnection *client;

static void close_client(natsConnection *connection)
{
	natsConnection_Destroy(connection);
	nats_CloseAndWait(0);
}

static void connect_client(void)
{
	must(natsConnection_ConnectTo(&client, getenv("URL")) == NATS_OK);
	CLOSE_LATER(close_client, client);
}

static struct shmbus_channel *begin(void)
{
	start_broker("");
	start_bridge("a", "news");
	connect_client();
	return open_listener("a", "news");
}

static void send_bytes(const void *bytes, size_t size)
{
	must(natsConnection_Publish(client, SUBJECT, bytes, (int)size) == NATS_OK);
}

static void append_number(GString *bytes, uint64_t number, unsigned size)
{
	while (size--)
		g_string_append_c(bytes, (char)(number >> (8 * size)));
}

static void send_frame(struct header header, const char *slice, size_t size)
{
	g_autoptr(GString) bytes = g_string_new("shmbus");

	append_number(bytes, header.version, 2);
	append_number(bytes, header.origin, 8);
	append_number(bytes, header.term, 8);
	append_number(bytes, header.position, 8);
	append_number(bytes, header.age, 8);
	append_number(bytes, header.parcel_size, 4);
	append_number(bytes, header.offset, 4);
	g_string_append_len(bytes, slice, (gssize)size);
	send_bytes(bytes->str, bytes->len);
}

static void send_letter(uint64_t term, uint64_t position, char letter)
{
	send_frame((struct header){ 1, 77, term, position, 0, 5, 0 },
		   (char[]){ 0, 0, 0, 1, letter }, 5);
}

TEST(frames, a_post_has_the_documented_subject_and_layout)
{
	uint64_t origin = GUINT64_TO_BE(shmbus_bus_id(open_machine("a")));
	natsSubscription *everything;
	natsMsg *message = NULL;
	const char *frame;

	start_broker("");
	start_bridge("a", "'a.b *>é_-~'");
	connect_client();
	must(natsConnection_SubscribeSync(&everything, client, ">") == NATS_OK);
	CLOSE_LATER(natsSubscription_Destroy, everything);
	must(natsConnection_Flush(client) == NATS_OK);
	must_succeed(shmbus_post_as(open_sender("a", "a.b *>é_-~"), SHMBUS_CLONE, "hi", 2, 0));
	do {
		natsMsg_Destroy(message);
		must(natsSubscription_NextMsg(&message, everything, PATIENCE / MILLISECOND) ==
		     NATS_OK);
	} while (natsMsg_GetDataLength(message) == HEADER_SIZE);
	CLOSE_LATER(natsMsg_Destroy, message);
	frame = natsMsg_GetData(message);
	cr_assert_str_eq(natsMsg_GetSubject(message), "shmbus.a%2Eb%20%2A%3E%C3%A9_-~");
	must(natsMsg_GetDataLength(message) == HEADER_SIZE + 6);
	must(memcmp(frame, "shmbus\0\1", 8) == 0 && memcmp(frame + 8, &origin, 8) == 0);
	must(memcmp(frame + 24, "\0\0\0\0\0\0\0\0", 8) == 0);
	must(memcmp(frame + 40, "\0\0\0\6\0\0\0\0\4\0\0\2hi", 14) == 0);
}

TEST(frames, repeats_and_old_terms_are_dropped_and_jumps_are_gaps)
{
	struct shmbus_channel *listener = begin();

	send_letter(5, 0, 'a');
	send_letter(5, 0, 'x');
	send_letter(5, 4, 'b');
	send_letter(5, 2, 'x');
	send_letter(6, 0, 'c');
	send_letter(5, 5, 'x');
	send_frame((struct header){ 1, 77, 6, 10, 0, 0, 0 }, "", 0);
	expect_text(listener, "a");
	must(expect_gap(listener) == 3);
	expect_text(listener, "b");
	must(expect_gap(listener) == 1);
	expect_text(listener, "c");
	must(expect_gap(listener) == 9);
}

TEST(frames, a_parcel_that_lacks_a_slice_is_a_gap)
{
	struct shmbus_channel *listener = begin();

	send_frame((struct header){ 1, 77, 5, 0, 0, 7, 0 }, "\0\0\0\3a", 5);
	send_frame((struct header){ 1, 77, 5, 0, 0, 7, 6 }, "c", 1);
	send_frame((struct header){ 1, 77, 5, 1, 0, 7, 5 }, "yz", 2);
	send_frame((struct header){ 1, 77, 5, 2, 0, 7, 0 }, "\0\0", 2);
	send_frame((struct header){ 1, 77, 5, 2, 0, 7, 2 }, "\0\3end", 5);
	must(expect_text_after_gaps(listener, "end") == 2);
}

TEST(frames, what_is_foreign_or_malformed_is_refused)
{
	struct shmbus_channel *listener = begin();

	send_bytes("shmbus is not a frame", 21);
	send_bytes("", 0);
	send_bytes("shmbus\0\1 cut short", 18);
	send_frame((struct header){ 1, 77, 5, 0, 0, UINT32_MAX, 0 }, "\0\0\0\1x", 5);
	send_frame((struct header){ 1, 77, 5, 0, 0, 5, UINT32_MAX }, "\0\0\0\1x", 5);
	send_frame((struct header){ 1, 77, 5, 0, 0, 4, 0 }, "\0\0\0\1x", 5);
	send_frame((struct header){ 1, 77, 5, 0, 0, 5, 0 }, "\0\0\0\2x", 5);
	send_frame((struct header){ 1, 77, 5, 0, 0, 5, 0 }, "\x7e\0\0\1x", 5);
	send_frame((struct header){ 1, 77, 5, 0, 0, 6, 0 }, "\0\0\0\1x\0", 6);
	send_frame((struct header){ 1, shmbus_bus_id(open_machine("a")), 5, 0, 0, 5, 0 },
		   "\0\0\0\1x", 5);
	send_letter(5, 0, 'a');
	expect_text(listener, "a");
	cr_assert_str_eq(contents("a.err"), "bridging\nbusctl bridge: refused a frame on " SUBJECT
					    ": no bridge sent it (1 so far)\n");
}

TEST(frames, another_version_is_reported_and_is_a_gap)
{
	struct shmbus_channel *listener = begin();

	send_frame((struct header){ 2, 77, 5, 0, 0, 5, 0 }, "\0\0\0\1x", 5);
	expect_gap(listener);
	await_contents("a.err", "another format version");
}
