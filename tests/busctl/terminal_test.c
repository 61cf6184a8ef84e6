/* busctl in a real terminal, which is a private tmux. */
#include "shell.h"
#include "test.h"

SUITE(terminal);

#define TMUX "tmux -S tmux.socket -u -f /dev/null "

/* The server stays in the foreground, as a child, so that it ends with the test. */
static void open_terminal(void)
{
	start("tmux", "env LC_ALL=C.UTF-8 " TMUX "-D");
	EVENTUALLY(access("tmux.socket", F_OK) == 0);
	expect_output(TMUX "-N new-session -d -x 110 -y 20 env PS1='$ ' HISTFILE= bash --norc", "");
}

static void type(const char *keys)
{
	g_autofree char *quoted = g_shell_quote(keys);
	g_autofree char *script = g_strconcat(TMUX "send-keys -l ", quoted, NULL);

	expect_output(script, "");
}

static bool screen_matches(const char *pattern)
{
	expect_output(TMUX "capture-pane -p -J >screen", "");
	return g_regex_match_simple(pattern, contents("screen"), G_REGEX_MULTILINE, 0);
}

static void await_screen(const char *pattern)
{
	for (int64_t end = now() + PATIENCE; !screen_matches(pattern); yield_briefly())
		cr_assert_lt(now(), end, "the screen never matched %s:\n%s", pattern,
			     contents("screen"));
}

static void post_steadily(void *)
{
	struct shmbus_channel *channel = open_channel(open_bus(), "busy", SHMBUS_POST_ONLY);

	for (;; yield_briefly())
		post_text(channel, "x");
}

TEST(terminal, top_follows_the_bus_fits_the_window_and_cleans_up)
{
	struct shmbus_channel *listener, *sender;
	struct shmbus_election *election;
	struct shmbus *bus;

	open_terminal();
	type("busctl top -d 0.05; echo status $?\n");
	await_screen("there is no bus");
	bus = open_bus();
	listener = open_channel(bus, "цены\x1b[2J", 0);
	sender = open_channel(bus, "цены\x1b[2J", SHMBUS_POST_ONLY);
	for (int i = 0; i < RING_POSTS / 2; i++)
		post_text(sender, "x");
	spawn(post_steadily, NULL);
	election = open_election(bus, "db");
	must_succeed(shmbus_campaign(election, 0, NULL));
	must_succeed(shmbus_announce(election, "port 80", 7));
	spawn_locker("db", SHMBUS_SHARED);
	await_screen("^цены\\\\x1b\\[2J +0 +8192 +\\[#{8} {8}\\]");
	await_screen("^busy +[1-9][0-9]+ ");
	await_screen("^db +held +exclusive .*\\n^db +pending +shared ");
	await_screen("^LEADER.*\\n^db .* port 80");
	for (int i = 0; i < RING_POSTS / 2; i++)
		receive(listener);
	await_screen("^цены.* 0 +0 +\\[ {16}\\]");
	for (int i = 0; i < 50; i++)
		acquire(open_lock(bus, "many"), SHMBUS_SHARED);
	expect_output(TMUX "resize-window -x 40 -y 16", "");
	await_screen("^and 4[0-9] more *\\n *\\nLEADER.*\\ndb ");
	type("q");
	await_screen("^status 0");
	cr_assert_not(screen_matches("LEADER"));
	type("busctl top; stty -a | grep -o ' icanon'\n");
	await_screen("LEADER");
	type("\x03");
	await_screen("^ icanon");
}

TEST(terminal, a_long_wait_says_for_whom_and_keeps_its_place)
{
	struct shmbus_lock *lock;
	struct shmbus *bus;
	struct child *listener = start_listening("listen", "busctl listen news --label slowpoke");

	must_succeed(open_bus_with((struct shmbus_options){ .label = "hog" }, &bus));
	acquire(lock = open_lock(bus, "job"), SHMBUS_EXCLUSIVE);
	stop_child(listener);
	open_terminal();
	type("busctl lock job echo got it; seq 20000 | busctl post news --lines; echo status $?\n");
	await_picture(bus, "job", "Xx");
	spawn_locker("job", SHMBUS_SHARED);
	await_screen("waiting for lock \"job\", held by client [0-9]+ \\(\"hog\", pid");
	await_picture(bus, "job", "Xxs");
	must_succeed(shmbus_lock_release(lock));
	await_screen("^got it");
	await_screen(
		"waiting, because channel \"news\" is full: .*\"slowpoke\", pid [0-9]+, stopped");
	resume_child(listener);
	await_screen("^status 0");
	await_contents("listen.out", "16384\n16385\n16386\n");
}

TEST(terminal, a_payload_cannot_drive_it)
{
	open_terminal();
	type("busctl listen news\n");
	await_screen("^listening");
	post_text(open_channel(open_bus(), "news", SHMBUS_POST_ONLY), "\x1b[2Jé\xc2\x9b\r\xff");
	await_screen("^listening\\n\\\\x1b\\[2Jé\\\\xc2\\\\x9b\\\\r\\\\xff$");
	type("\x03");
	await_screen("\\$ *$");
}
