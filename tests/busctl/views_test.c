/* The commands that explain a bus. */
#include "shell.h"
#include "test.h"

SUITE(views);

static struct shmbus *join_as(const char *label)
{
	struct shmbus *bus;

	must_succeed(open_bus_with((struct shmbus_options){ .label = label }, &bus));
	return bus;
}

static void request(struct shmbus *bus, const char *name, unsigned flags)
{
	must_succeed(shmbus_lock_request(open_lock(bus, name), flags, SHMBUS_FOREVER, NULL));
}

TEST(views, locks_shows_who_blocks_whom_and_for_how_long)
{
	struct shmbus_lock *unrelated = open_lock(open_bus(), "unrelated");

	request(join_as("reader 1"), "l", SHMBUS_SHARED);
	acquire(unrelated, SHMBUS_EXCLUSIVE);
	must_succeed(shmbus_lock_hold(unrelated, 200 * MILLISECOND));
	must_succeed(shmbus_lock_release(unrelated));
	request(join_as("reader 2"), "l", SHMBUS_SHARED);
	request(join_as("writer"), "l", SHMBUS_EXCLUSIVE);
	request(join_as("reader 3"), "l", SHMBUS_SHARED);
	request(join_as("reader 4"), "l", SHMBUS_SHARED);
	expect_output(
		"busctl locks --json | jq -rs '(map({(.client): .label}) | add) as $labels | "
		".[] | \"\\(.label) \\(.state) \\(.mode) \\([$labels[.blocked_by[]?]])\"'",
		"reader 1 held shared []\nreader 2 held shared []\n"
		"writer pending exclusive [\"reader 1\",\"reader 2\"]\n"
		"reader 3 pending shared [\"writer\"]\nreader 4 pending shared [\"writer\"]\n");
	expect_output(
		"busctl locks --json | jq -s '.[0].seconds - .[2].seconds | . > 0.18 and . < 40'",
		"true\n");
	expect_output("busctl locks | sed -E 's/[0-9]+/N/g; s/ +/ /g' | sed -n '1,2p;4p;7p'",
		      "NAME STATE MODE FOR CLIENT PID LABEL TOKEN BLOCKED_BY\n"
		      "l held shared N.Ns N N reader N N -\n"
		      "l pending exclusive N.Ns N N writer - N,N\n");
}

TEST(views, locks_points_out_a_wait_cycle_and_only_its_members)
{
	struct shmbus *one = join_as("one"), *two = join_as("two");

	request(one, "a", SHMBUS_EXCLUSIVE);
	request(two, "b", SHMBUS_EXCLUSIVE);
	request(one, "b", SHMBUS_EXCLUSIVE);
	expect_output("busctl locks | grep -c cycle; true", "0\n");
	request(two, "a", SHMBUS_EXCLUSIVE);
	request(join_as("bystander"), "a", SHMBUS_SHARED);
	expect_output(
		"busctl locks | tail -1 | sed -E 's/[0-9]+/N/g'",
		"wait cycle: client N (\"two\", pid N) waits for \"a\" behind client N (\"one\", "
		"pid N), which waits for \"b\" behind client N (\"two\", pid N)\n");
	expect_output("busctl locks --json | jq -r 'select(.cycle).label'", "two\none\n");
	expect_output("busctl metrics | grep ^shmbus_lock_wait_cycles",
		      "shmbus_lock_wait_cycles 1\n");
}

TEST(views, so_it_does_for_a_script_that_waits_for_its_own_lock)
{
	struct child *outer = start("job", "busctl lock job -c 'busctl lock -w 60 job true; exit'");

	await_picture(open_bus(), "job", "Xx");
	expect_output("busctl locks | grep -o 'waits for .job. behind\\|which runs'",
		      "waits for \"job\" behind\nwhich runs\n");
	expect_output("busctl lock --steal job true", "");
	await_exit(outer);
}

TEST(views, peers_and_channels_show_a_stopped_listener_and_its_lag)
{
	struct child *slow = start_listening("slow", "busctl listen news --label slow");

	start_listening("quick", "busctl listen news --lossy --label quick");
	stop_child(slow);
	expect_output("seq 100 | busctl post news --lines", "");
	await_contents("quick.out", "100\n");
	expect_output("busctl channels --json | jq -c '[.name, .posts, (.listeners[] | [.label, "
		      ".lag, .lossy, .stopped])]'",
		      "[\"news\",100,[\"slow\",100,false,true],[\"quick\",0,true,false]]\n");
	expect_output("busctl channels | tr -s ' ' | grep -o 'stopped.*'", "stopped) slow - 100\n");
	expect_output(
		"busctl peers --json | jq -c '[.label, .state, (.client | type), .since <= now]'",
		"[\"slow\",\"stopped\",\"string\",true]\n[\"quick\",\"running\",\"string\",true]"
		"\n");
	expect_output("busctl metrics | grep -E '^shmbus_(c|up)'",
		      "shmbus_up 1\nshmbus_clients 2\nshmbus_clients_stopped 1\n"
		      "shmbus_channel_posts_total{name=\"news\"} 100\n"
		      "shmbus_channel_listeners{name=\"news\"} 2\n"
		      "shmbus_channel_lag_posts{name=\"news\"} 100\n");
}

TEST(views, names_stay_text_in_tables_json_and_metric_labels)
{
	struct shmbus *bus = join_as("\x1b[2Jlabel");

	acquire(open_lock(bus, "a\"} 9\nb\\"), SHMBUS_EXCLUSIVE);
	acquire(open_lock(bus, "\xff"), SHMBUS_EXCLUSIVE);
	acquire(open_lock(bus, "日本"), SHMBUS_EXCLUSIVE);
	expect_output("busctl locks | sed 's/held.*  \\\\/|\\\\/; s/label .*/label/; 1d'",
		      "a\"} 9\\nb\\  |\\x1b[2Jlabel\n\\xff       |\\x1b[2Jlabel\n日本       "
		      "|\\x1b[2Jlabel\n");
	expect_output("busctl locks --json | jq -c '.name // .name_base64'",
		      "\"a\\\"} 9\\nb\\\\\"\n\"/w==\"\n\"日本\"\n");
	expect_output("busctl metrics | grep ^shmbus_lock_holders",
		      "shmbus_lock_holders{name=\"a\\\"} 9\\nb\\\\\"} 1\n"
		      "shmbus_lock_holders{name_base64=\"/w==\"} 1\n"
		      "shmbus_lock_holders{name=\"日本\"} 1\n");
	expect_output("busctl metrics | PYTHONUTF8=1 /usr/bin/python3 -c 'import sys, "
		      "prometheus_client.parser as p; "
		      "print([s.labels for f in p.text_string_to_metric_families(sys.stdin.read()) "
		      "for s in f.samples if s.name == \"shmbus_lock_holders\"][::2])'",
		      "[{'name': 'a\"} 9\\nb\\\\'}, {'name': '日本'}]\n");
}

TEST(views, looking_leaves_every_byte_of_the_bus_alone)
{
	request(open_bus(), "l", SHMBUS_EXCLUSIVE);
	hear_grant(spawn_locker("other", SHMBUS_SHARED));
	spawn_idle_listener("news", 0);
	kill_all_children();
	close_all();
	expect_output("cp shmbus.* before; for c in locks peers channels metrics check list 'top "
		      "-d 0'; do "
		      "busctl $c >/dev/null || exit; done; cmp shmbus.* before",
		      "");
}

TEST(views, monitor_shows_posts_peers_locks_and_leaders)
{
	struct child *monitor = start_listening("monitor", "busctl monitor --json"), *leader;

	start_listening("text", "busctl monitor");
	expect_output("busctl post --label poster brand-new 'first words'", "");
	await_contents("monitor.out", "first words");
	await_contents("text.out", " message channel=brand-new sender=");
	await_contents("text.out", " data=\"first words\"\n");
	expect_output("busctl post --label other brand-new second", "");
	await_contents("monitor.out", "second");
	leader = start("leader", "busctl elect db --label chief --value v");
	await_contents("monitor.out", "announced");
	kill_child(leader);
	await_contents("monitor.out", "ended");
	await_contents("monitor.out", "died");
	must_succeed(kill(monitor->pid, SIGTERM));
	cr_assert_eq(await_exit(monitor), 0);
	expect_output("jq -r 'select(.data).data' monitor.out", "first words\nsecond\n");
	expect_output("jq -r 'select(.label == \"poster\").type' monitor.out", "joined\nleft\n");
	expect_output("jq -r 'select(.name == \"db\").type' monitor.out",
		      "held\nannounced\nretracted\nended\n");
}

TEST(views, a_stopped_monitor_slows_nobody_and_reports_its_gap)
{
	struct child *monitor = start_listening("monitor", "busctl monitor --json");
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	post_text(sender, "first");
	await_contents("monitor.out", "first");
	stop_child(monitor);
	for (int i = 0; i < 2 * RING_POSTS; i++)
		must_succeed(shmbus_post(sender, "x", 1, 0));
	post_text(sender, "last");
	resume_child(monitor);
	await_contents("monitor.out", "last");
	expect_output("jq -s 'map(select(.channel) | .lost // 1) | add' monitor.out", "32770\n");
}
