#include "shell.h"
#include "test.h"

SUITE(store_command);

TEST(store_command, values_are_set_read_and_watched)
{
	struct child *watcher;

	start_listening("monitor", "busctl monitor");
	expect_output("busctl store set early 0", "");
	watcher = start_listening("watch", "busctl store watch --json --snapshot --count 5");
	expect_run("busctl store get k", 1, "", "");
	expect_output(
		"busctl store set k 'é \"1\"'; busctl store set k 'é \"1\"'; busctl store get k",
		"é \"1\"\n");
	expect_output("printf '\\377' | busctl store set k; busctl store get k --raw | od -An -tx1",
		      " ff\n");
	expect_output("busctl store set -- $'-a\\nb' ''; busctl store list", "-a\\nb\nearly\nk\n");
	expect_output(
		"busctl store del k; busctl store del k; busctl store clear; busctl store list",
		"");
	must(await_exit(watcher) == 0);
	await_contents("monitor.out", " set key=early new=0\n");
	expect_output("jq -c '[.type, .key, .old, .new // .new_base64]' watch.out",
		      "[\"snapshot\",\"early\",null,\"0\"]\n[\"set\",\"k\",null,\"é \\\"1\\\"\"]\n"
		      "[\"set\",\"k\",\"é \\\"1\\\"\",\"/w==\"]\n[\"set\",\"-a\\nb\",null,\"\"]\n"
		      "[\"del\",\"k\",null,null]\n[\"clear\",null,null,null]\n");
	expect_run("head -c 1048577 /dev/zero | busctl store set k", 65, "", "1 MiB");
	expect_run("busctl store put k v", 64, "", "get, set, del");
	expect_run("busctl store watch --timeout 0.01", 75, "", "in time");
}

TEST(store_command, a_write_can_depend_on_a_version_or_an_intention)
{
	expect_output("busctl store set k 1 --if-version 0; busctl store set k 2 --if-version "
		      "$(busctl store get k --json | jq -r .version)",
		      "");
	expect_run("busctl store del k --if-version 1", 1, "", "has version 2");
	expect_run("old=$(busctl store begin e); busctl store set k new --epoch e --intention "
		   "$(busctl store begin e);"
		   "busctl store set k old --epoch e --intention $old",
		   1, "", "not the newest");
	expect_output("busctl store get k; busctl metrics | grep ^shmbus_epoch",
		      "new\nshmbus_epoch_discards_total 1\n");
}

TEST(store_command, an_export_imports_exactly_and_a_bad_one_not_at_all)
{
	expect_output(
		"head -c 1M /dev/urandom | busctl store set $'\\xff'; head -c 1M /dev/zero | "
		"busctl store set zeros;"
		"busctl store set '' ''; busctl store export >saved;"
		"busctl --bus one store import saved; busctl --bus one store export | cmp - saved;"
		"{ printf '\\357\\273\\277'; sed 's/$/\\r\\n/' saved; } | busctl --bus two store "
		"import;"
		"busctl --bus two store export | cmp - saved",
		"");
	expect_output("printf '{\"key\": \"by\", \"value\": \"hand\"}' | busctl store import; "
		      "busctl store get by",
		      "hand\n");
	expect_run("{ cat saved; echo '{\"key\":\"n\",\"value\":1}'; } | busctl --bus three store "
		   "import",
		   65, "", "line 4");
	expect_run("echo '{\"format\":2,\"key\":\"\",\"value\":\"\"}' | busctl --bus three store "
		   "import",
		   65, "", "later release");
	expect_output("busctl --bus three store list", "");
}
