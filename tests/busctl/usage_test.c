/* Commands and options, as people type them. */
#include "shell.h"
#include "test.h"

SUITE(usage);

TEST(usage, every_command_has_help)
{
	expect_output(
		"for c in $(busctl --help | sed -n '/^Commands/,$s/^  \\([a-z]*\\) .*/\\1/p'); do "
		"busctl $c --help | grep \"^Usage: busctl $c\" >/dev/null && "
		"busctl help $c >/dev/null && echo -n \"$c \"; done",
		"post listen send lock locks elect leader serve call sql store invalidate peers "
		"channels monitor top metrics bench bridge list check destroy ");
	expect_output("busctl --version", "shmbus " SHMBUS_VERSION "\n");
	expect_run("busctl", 64, "", "Commands");
}

TEST(usage, a_mistyped_command_suggests_the_right_one)
{
	expect_run("busctl lsiten news", 64, "", "did you mean \"listen\"?");
	expect_run("busctl psot news", 64, "", "did you mean \"post\"?");
	expect_run("busctl channel", 64, "", "did you mean \"channels\"?");
	expect_run("busctl PEERS", 64, "", "did you mean \"peers\"?");
	expect_run("busctl frobnicate", 64, "", "there is no command \"frobnicate\"\n");
}

TEST(usage, a_mistake_is_named)
{
	expect_run("busctl post", 64, "", "CHANNEL is missing");
	expect_run("busctl listen", 64, "", "CHANNEL is missing");
	expect_run("busctl post news two words", 64, "", "quote text");
	expect_run("busctl post news hello --lines", 64, "", "takes no MESSAGE");
	expect_run("busctl listen news --timeout 5s", 64, "", "\"5s\" is not a number of seconds");
	expect_run("busctl listen news --count -1", 64, "", "\"-1\" is not a whole number");
	expect_run("busctl listen news --count $'\\v-1'", 64, "", "is not a whole number");
	expect_run("busctl listen news --colour", 64, "", "--colour");
	expect_run("busctl send bob hello", 64, "", "\"bob\" is not a whole number");
	expect_run("busctl locks other", 64, "", "--bus");
	expect_run("busctl lock $(printf %0513d 0) true", 64, "", "512 bytes");
}

TEST(usage, the_bus_is_the_option_then_the_environment)
{
	expect_output("busctl --bus one post c x && busctl post c x --bus=two && "
		      "SHMBUS=three busctl post c x && SHMBUS=no busctl --bus four post c x && "
		      "busctl list --json | jq -j '.name, .clients, \" \"'",
		      "four0 one0 three0 two0 ");
	expect_output("busctl destroy one && busctl --bus two destroy && busctl list | cut -c1-5",
		      "NAME \nfour \nthree\n");
	expect_run("busctl destroy one", 66, "", "there is no bus");
}

TEST(usage, looking_creates_no_bus)
{
	expect_output(
		"busctl locks && busctl peers && busctl channels && busctl top && busctl list", "");
	expect_output("busctl metrics | grep ^shmbus_up", "shmbus_up 0\n");
	expect_run("busctl leader db", 1, "", "no announced leader");
	expect_run("busctl check", 66, "", "there is no bus");
	expect_run("busctl send 4096 x", 66, "", "there is no bus");
	expect_output("ls", "run.err\nrun.out\n");
}

TEST(usage, check_and_destroy_say_what_is_wrong)
{
	struct child *listener = start_listening("listen", "busctl listen news");

	expect_run("busctl check", 0, "", "the bus is sound");
	expect_run("busctl destroy", 75, "", "in use");
	kill_child(listener);
	/* The link to the first chunk of the table of channels. */
	expect_run("printf '\\377\\377\\377' | dd of=$(echo shmbus.*) bs=1 seek=8216 conv=notrunc "
		   "status=none; "
		   "busctl check | cut -d: -f1 | uniq",
		   65, "the bus is damaged\n", "broken");
	expect_output("busctl destroy", "");
}
