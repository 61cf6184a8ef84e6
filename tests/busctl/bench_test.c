#include "shell.h"
#include "test.h"

SUITE(bench);

TEST(bench, times_each_case_beside_a_baseline_and_leaves_the_users_bus_alone)
{
	if (g_get_num_processors() < 2)
		cr_skip_test("it needs two cores");
	expect_output("busctl bench --json | jq -r 'select(.shmbus.value > 0 and "
		      ".baseline.value > 0) | .case'; ls",
		      "latency 8 B\nlatency 64 B\nstream 64 B\nstream 300 kB\nlock + unlock\n"
		      "call, 64 B\nrun.err\nrun.out\n");
}

TEST(bench, one_core_is_refused)
{
	expect_run("taskset -c $(cut -d' ' -f39 /proc/self/stat) busctl bench", 1, "", "two cores");
}
