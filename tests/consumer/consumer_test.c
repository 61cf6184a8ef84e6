/* What the build gives to other programs. */
#include "shell.h"
#include "test.h"

SUITE(consumer);

#define DECLARED_IN(headers)                                                                       \
	"<(cd " SOURCE_DIR "/include/shmbus; cat " headers                                         \
	" | grep -E '^(int|void|const|uint)' | "                                                   \
	"grep -oE 'shmbus_[a-z_]+\\(' | tr -d '(' | sort)"
#define DECLARED DECLARED_IN("$(ls | grep -v sqlite)")
#define EXPORTED_BY(library)                                                                       \
	"nm -D --defined-only " BUILD_DIR "/" library " | "                                        \
	"awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | sort"

TEST(consumer, a_cxx_program_runs_on_either_library)
{
	expect_output("consumer-shmbus", "from C++\n");
	expect_output("consumer-shmbus_static", "from C++\n");
}

TEST(consumer, each_library_exports_exactly_what_the_headers_declare)
{
	expect_output(EXPORTED_BY("libshmbus.so") " | diff - " DECLARED, "");
	expect_output(EXPORTED_BY("libshmbus-sqlite.so") " | diff - " DECLARED_IN("sqlite.h"), "");
	expect_output("nm -g --defined-only " BUILD_DIR "/libshmbus.a | "
		      "awk 'NF == 3 { print $3 }' | sort | diff - " DECLARED,
		      "");
}

TEST(consumer, the_demo_passes_and_leaves_nothing_behind)
{
	expect_output("shmbus-demo | grep -oE '^(handover took|ok)'", "handover took\nok\n");
	expect_output("ls", "run.err\nrun.out\n");
}

TEST(consumer, the_service_example_numbers_its_callers_lines)
{
	struct child *first;

	expect_output("mkfifo in", "");
	first = start("first", "shmbus-journal-example <>in");
	expect_output("echo one >in", "");
	await_contents("first.out", "1 one\n");
	expect_output("printf 'two\\nthree\\n' | shmbus-journal-example", "2 two\n3 three\n");
	kill_child(first);
	expect_output("echo four | shmbus-journal-example; cat numbered.txt",
		      "4 four\n1 one\n2 two\n3 three\n4 four\n");
}

#ifndef __SANITIZE_ADDRESS__ /* the archive would need the sanitizers' own libraries */
TEST(consumer, the_readmes_example_builds_and_runs)
{
	struct shmbus_channel *prices = open_channel(open_bus(), "prices", 0);

	expect_output("sed -n '/^```c$/,/^```$/{/```/!p}' " SOURCE_DIR "/README.md >example.c && "
		      "cc -Wall -Werror -I" SOURCE_DIR "/include example.c -L" BUILD_DIR
		      " -Wl,-rpath," BUILD_DIR " -lshmbus && ./a.out",
		      "");
	expect_text(prices, "sku 42");
}
#endif
