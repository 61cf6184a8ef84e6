/* lock, elect and leader. */
#include "shell.h"
#include "test.h"

#include <sys/stat.h>

SUITE(wrapper);

TEST(wrapper, flags_and_exit_codes_are_those_of_flock)
{
	static const char *const uses[] = {
		"$L job true",
		"$L job sh -c 'exit 7'",
		"$L job -c 'echo $((6 * 7)); exit 3'",
		"$L job --command 'echo one'",
		"$L job -c echo one",
		"$L job sh -c 'kill -9 $$'",
		"$L job no-such-command",
		"$L job /dev/null",
		"echo fed | $L job cat",
		"$L job echo -n -s --help",
		"$L job $L -n job true",
		"$L job $L --nonblock -E 42 job true",
		"$L job $L -w 0.01 job true",
		"$L job $L --timeout=0 --conflict-exit-code=0 job echo never",
		"$L -s job $L -sn job echo shared",
		"$L -s job $L -xn job true",
		"$L -e job $L --shared --nb job true",
		"$L -o job echo closed",
		"$L -F job sh -c 'exit 5'",
		"$L -F job $L -n job true",
		"$L -w soon job true",
		"$L -E 256 job true",
		"$L -q job true",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
		g_autofree char *script = g_strdup_printf(
			"try() { L=$1; %s; echo $?; }; "
			"try flock >theirs; try 'busctl lock' >ours; diff theirs ours",
			uses[i]);

		expect_output(script, "");
	}
}

TEST(wrapper, a_skipped_run_is_silent_unless_asked)
{
	expect_output("busctl lock job busctl lock -n job true 2>&1; echo $?", "1\n");
	expect_run("busctl lock job busctl lock -n --verbose job true", 1, "", "held by client");
	expect_run("busctl lock -s --steal job true", 64, "", "cannot be combined");
}

TEST(wrapper, the_command_is_told_its_token_and_how_the_last_hold_ended)
{
	struct child *holder;

	expect_output("busctl lock job -c 'echo $SHMBUS_PREVIOUS'", "none\n");
	expect_output(
		"busctl lock job -c 'busctl locks --json | jq \".token == \\\"$SHMBUS_TOKEN\\\"\"'",
		"true\n");
	holder = start("holder", "busctl lock job");
	await_contents("holder.out", "\n");
	kill_child(holder);
	expect_output("busctl lock job -- sh -c 'echo $SHMBUS_PREVIOUS $((SHMBUS_TOKEN > $(cat "
		      "holder.out)))'",
		      "died 1\n");
	holder = start("holder", "busctl lock job");
	await_contents("holder.out", "\n");
	must_succeed(kill(holder->pid, SIGTERM));
	cr_assert_eq(await_exit(holder), 0);
	expect_output("busctl lock job -c 'echo $SHMBUS_PREVIOUS'", "released\n");
}

TEST(wrapper, signals_reach_the_command)
{
	const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1 };

	must_succeed(mkfifo("never", 0600));
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		g_autofree char *command =
			g_strdup_printf("busctl lock job bash -c 'trap \"exit 9\" %d; echo ready; "
					"while :; do read -t 0.05 <>never; done'",
					signals[i]);
		struct child *wrapper = start("job", command);

		await_contents("job.out", "ready");
		must_succeed(kill(wrapper->pid, signals[i]));
		cr_assert_eq(await_exit(wrapper), 9);
	}
}

TEST(wrapper, if_it_is_killed_no_successor_starts_until_the_command_is_gone)
{
	struct child *wrapper, *successor;

	must_succeed(mkfifo("cue", 0600));
	wrapper = start("job", "busctl lock job bash -c 'echo ready; read -t 60 <>cue; echo done'");
	await_contents("job.out", "ready");
	kill_child(wrapper);
	successor = start("next", "busctl lock job -c 'cat job.out; echo $SHMBUS_PREVIOUS'");
	await_picture(open_bus(), "job", "Ox");
	expect_output("busctl locks --json | jq -r .state; echo >cue", "orphaned\npending\n");
	cr_assert_eq(await_exit(successor), 0);
	cr_assert_str_eq(contents("next.out"), "ready\ndone\ndied\n");
}

TEST(wrapper, a_robbed_command_is_terminated_with_its_children)
{
	struct child *wrapper = start("job", "busctl lock job -c 'sleep 60 & echo $!; wait'");

	await_contents("job.out", "\n");
	expect_output("busctl lock --steal job -c 'echo $SHMBUS_PREVIOUS'", "stolen\n");
	cr_assert_eq(await_exit(wrapper), 75);
	await_contents("job.err", "the lock was stolen");
	expect_output("test ! -e /proc/$(<job.out)", "");
}

TEST(wrapper, elect_announces_and_leader_follows_the_handover)
{
	struct child *first, *second;

	start("watch", "busctl leader db --watch --json");
	await_contents("watch.out", "\n");
	first = start("first", "busctl elect db --value 'port 1'");
	await_contents("watch.out", "port 1");
	second = start("second", "busctl elect db --value 'port 2'");
	await_picture(open_bus(), "db", "Xx");
	expect_output("busctl elect -n db true; echo $?; busctl leader db | cut -d' ' -f3-",
		      "1\nport 1\n");
	kill_child(first);
	await_contents("watch.out", "port 2");
	await_contents("second.out", "\n");
	expect_output("busctl leader db --json | jq -r .token | cmp - second.out", "");
	kill_child(second);
	expect_run("busctl leader db", 1, "", "no announced leader");
}
