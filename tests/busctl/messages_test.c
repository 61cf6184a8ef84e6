/* post, send and listen. */
#include "shell.h"
#include "test.h"

SUITE(messages);

/* What a listener with these arguments prints when the script runs. */
static void expect_heard(const char *arguments, const char *script, const char *filter,
			 const char *heard)
{
	g_autofree char *command = g_strconcat("busctl listen ", arguments, NULL);
	g_autofree char *reader = g_strconcat("<listen.out ", filter, NULL);
	struct child *listener = start_listening("listen", command);

	expect_output(script, "");
	cr_assert_eq(await_exit(listener), 0);
	expect_output(reader, heard);
}

TEST(messages, one_comes_from_the_argument_or_from_all_of_stdin)
{
	expect_heard("news --count=4",
		     "busctl post news hello && busctl post news '' && busctl post news -- -1 && "
		     "printf 'two\\nlines' | busctl post news",
		     "cat", "hello\n\n-1\ntwo\nlines\n");
	expect_heard("--raw --count 1 news",
		     "head -c 16M /dev/urandom | tee sent | busctl post news", "cmp - sent", "");
	expect_run("busctl post news </dev/zero", 65, "", "16 MiB");
	expect_run("busctl post news --lines </dev/zero", 65, "", "line 1 is longer");
}

TEST(messages, lines_may_be_as_windows_saves_them_or_lack_the_last_newline)
{
	expect_heard("новости --count 5 --json",
		     "printf '\\357\\273\\277one\\r\\n\\r\\n\\nt\\0o\\nlast' | busctl post новости "
		     "--lines",
		     "jq -c '[.channel, .data]'",
		     "[\"новости\",\"one\"]\n[\"новости\",\"\"]\n[\"новости\",\"\"]\n"
		     "[\"новости\",\"t\\u0000o\"]\n[\"новости\",\"last\"]\n");
	expect_run("echo one | iconv -t UTF-16 | busctl post news --lines", 65, "", "UTF-16");
}

TEST(messages, a_long_stream_arrives_whole)
{
	expect_heard("news --count 1000000", "seq 1000000 | busctl post --lines news",
		     "cmp - <(seq 1000000)", "");
}

TEST(messages, several_channels_are_heard_once_each)
{
	expect_heard("a b a --json --count 2",
		     "busctl post a 1 && busctl post c 3 && busctl post b 2",
		     "jq -j '.type, .channel, .data, (.sender | type), \"\\n\"' | sort",
		     "messagea1string\nmessageb2string\n");
}

TEST(messages, a_recording_replays_exactly)
{
	expect_heard("news --json --count 3",
		     "printf '\\377\\0\\n' | busctl post news && busctl post news '\"é\\' && "
		     "busctl post news ''",
		     "tee recording | jq -c '[.version, .data, .data_base64]'",
		     "[1,null,\"/wAK\"]\n[1,\"\\\"é\\\\\",null]\n[1,\"\",null]\n");
	expect_heard("again --count 3", "sed 's/$/\\r/' recording | busctl post again --json",
		     "cmp - <(printf '\\377\\0\\n\\n\"é\\\\\\n\\n')", "");
}

TEST(messages, a_recording_keeps_each_messages_format)
{
	struct child *recorder = start_listening("recorder", "busctl listen news --json --count 3");
	struct shmbus *bus = open_bus();
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *listener = open_channel(bus, "again", 0);

	for (enum shmbus_format format = SHMBUS_PLAIN; format <= SHMBUS_CLONE; format++)
		must_succeed(shmbus_post_as(sender, format, "text", 4, 0));
	cr_assert_eq(await_exit(recorder), 0);
	expect_output("jq -c '[.format, .data]' recorder.out",
		      "[null,\"text\"]\n[\"binary\",\"text\"]\n[\"clone\",\"text\"]\n");
	expect_output("tac recorder.out | busctl post again --json", "");
	for (int format = SHMBUS_CLONE; format >= SHMBUS_PLAIN; format--)
		cr_assert_eq(receive(listener).format, (uint32_t)format);

	expect_output("echo '{\"format\":\"plain\",\"data\":\"x\"}' | busctl post again --json",
		      "");
	cr_assert_eq(receive(listener).format, SHMBUS_PLAIN);
	expect_run("echo '{\"format\":\"xml\",\"data\":\"x\"}' | busctl post again --json", 65, "",
		   "unknown format \"xml\"");
	expect_run("echo '{\"format\":1,\"data\":\"x\"}' | busctl post again --json", 65, "",
		   "line 1 is not a record");
	expect_silence(listener);
}

TEST(messages, a_posted_gap_is_reported)
{
	struct child *plain = start_listening("plain", "busctl listen news --count 1"),
		     *json = start_listening("json", "busctl listen news --count 1 --json");
	struct shmbus_channel *relay = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	must_succeed(shmbus_post_gap(relay, 12, 0));
	post_text(relay, "after");
	cr_assert(await_exit(plain) == 0 && await_exit(json) == 0);
	cr_assert_str_eq(contents("plain.out"), "after\n");
	cr_assert_not_null(strstr(contents("plain.err"), "a relay lost 12"));
	expect_output("jq -c '[.type, .lost]' json.out", "[\"gap\",12]\n[\"message\",null]\n");
}

/* These lines are format version 1, which every later release must go on reading. */
TEST(messages, a_version_1_recording_is_read)
{
	must(g_file_set_contents(
		"recording",
		"{\"version\":1,\"type\":\"message\",\"channel\":\"n\",\"sequence\":1,\"sender\":"
		"\"4097\",\"data\":\"one\"}\n"
		"{\"version\":1,\"type\":\"gap\",\"channel\":\"n\",\"sequence\":2,\"lost\":5}\n"
		"{\"version\":1,\"type\":\"message\",\"channel\":null,\"direct\":true,\"sequence\":"
		"1,\"sender\":\"4097\",\"data\":\"private\"}\n"
		"{\"version\":1,\"type\":\"message\",\"channel\":\"n\",\"sequence\":7,\"index\":1,"
		"\"sender\":\"4097\",\"data_base64\":\"dHdv\"}\n",
		-1, NULL));
	expect_heard("news --count 2", "busctl post news --json <recording", "cat", "one\ntwo\n");
	expect_run("echo '{\"version\":2,\"data\":\"x\"}' | busctl post news --json", 65, "",
		   "version 2");
	expect_run("printf '{\"data\":\"x\"}\\n{\"data\"' | busctl post news --json", 65, "",
		   "nothing was posted from line 2 on");
	expect_run("echo '{\"data_base64\":\"!\"}' | busctl post news --json", 65, "",
		   "data_base64");
}

TEST(messages, a_stopped_listener_times_a_post_out_or_is_overrun)
{
	struct child *listener = start_listening("listen", "busctl listen news --json");

	stop_child(listener);
	expect_run("seq 20000 | busctl post news --lines --timeout 0.01", 75, "",
		   "\"busctl listen\", pid");
	expect_output("seq 50000 | busctl post news --lines --overrun", "");
	resume_child(listener);
	await_contents("listen.out", "\"data\":\"50000\"");
	expect_output("jq -s 'map(.lost // 1) | add' listen.out", "66384\n");
	must_succeed(kill(listener->pid, SIGINT));
	cr_assert_eq(await_exit(listener), 0);
}

TEST(messages, listen_ends_when_idle_or_when_its_output_does)
{
	struct child *listener;

	expect_run("busctl listen news --timeout 0.01", 75, "", "no message arrived in time");
	listener = start_listening("full", "busctl listen news >/dev/full");
	expect_output("busctl post news x", "");
	cr_assert_eq(await_exit(listener), 74);
	await_contents("full.err", "No space left");
	listener = start_listening("piped", "bash -c 'busctl listen news | head -1'");
	expect_output("seq 100000 | busctl post news --lines", "");
	cr_assert_eq(await_exit(listener), 0);
	cr_assert_str_eq(contents("piped.out"), "1\n");
	cr_assert_str_eq(contents("piped.err"), "listening\n");
}

TEST(messages, send_reaches_one_client_or_says_why_not)
{
	struct child *bystander = start_listening("bystander", "busctl listen news");

	expect_heard(
		"--direct --label me --json --count 3",
		"busctl peers --json | jq -r 'select(.label == \"me\").client' >id && "
		"busctl send $(<id) one && printf 'two\\r\\nthree' | busctl send --lines $(<id)",
		"jq -j '.direct, .data'", "trueonetruetwotruethree");
	expect_output("echo client $(<id) | cmp - <(head -1 listen.err)", "");
	expect_run("busctl send $(<id) late", 69, "", "has left the bus");
	expect_run("busctl send 99999999 x", 69, "", "never had a client");
	kill_child(bystander);
	cr_assert_str_eq(contents("bystander.out"), "");
}
