/* The store's rules, in one process. */
#include "shell.h"
#include "store.h"
#include "test.h"

SUITE(values);

static void join_items(void *text, const struct shmbus_item *item)
{
	g_string_append_printf(text, "%s=%s;", item->key, (const char *)item->data);
}

static void expect_list(struct shmbus_store *store, const char *expected)
{
	g_autoptr(GString) text = g_string_new("");

	must_succeed(shmbus_store_list(store, join_items, text));
	cr_assert_str_eq(text->str, expected);
}

TEST(values, each_real_change_is_one_event_for_every_handle_but_the_writers)
{
	struct shmbus *bus = open_bus();
	struct shmbus_store *writer = open_store(bus, SHMBUS_CHANGES),
			    *sibling = open_store(bus, SHMBUS_CHANGES);
	uint64_t version;

	must_succeed(shmbus_store_clear(writer, 0));
	version = set_text(writer, "a", "1");
	must(set_text(writer, "a", "1") == version && set_text(writer, "a", "2") > version);
	set_text(writer, "", "");
	set_text(writer, "A", "3");
	expect_list(sibling, "=;A=3;a=2;");
	must(shmbus_store_delete(writer, "a", NULL, 0) == 0 &&
	     shmbus_store_delete(writer, "a", NULL, 0) == 0);
	must(has_text(sibling, "a", NULL) && has_text(sibling, "", ""));
	must(shmbus_store_clear(writer, 0) == 0 && shmbus_store_clear(writer, 0) == 0);
	set_text(writer, "A", "3");
	expect_list(writer, "A=3;");
	expect_change(sibling, "a", NULL, "1");
	expect_change(sibling, "a", "1", "2");
	expect_change(sibling, "", NULL, "");
	expect_change(sibling, "A", NULL, "3");
	expect_change(sibling, "a", "2", NULL);
	expect_change(sibling, NULL, NULL, NULL);
	expect_change(sibling, "A", NULL, "3");
	expect_no_change(sibling);
	expect_no_change(writer);
}

TEST(values, compare_and_set_goes_by_version)
{
	struct shmbus_store *store = open_store(open_bus(), 0);
	struct shmbus_item item;
	uint64_t first, second;

	must_succeed(shmbus_store_set(store, "k", "k", 1, CONDITION(.flags = SHMBUS_IF_VERSION), 0,
				      &first));
	must_fail(shmbus_store_set(store, "k", "2", 1, CONDITION(.flags = SHMBUS_IF_VERSION), 0,
				   NULL),
		  ESTALE, "not 0");
	must(shmbus_store_get(store, "k", &item) == 0 && item.version == first);
	/* A value may be the next key. */
	must(shmbus_store_get(store, item.data, &item) == 0 && strcmp(item.key, "k") == 0);
	must_succeed(shmbus_store_set(store, "k", "2", 1,
				      CONDITION(.flags = SHMBUS_IF_VERSION, .version = first), 0,
				      &second));
	must(shmbus_store_delete(store, "k",
				 CONDITION(.flags = SHMBUS_IF_VERSION, .version = first),
				 0) == -ESTALE);
	must_fail(shmbus_store_delete(store, "k", CONDITION(.version = first), 0), EINVAL,
		  "SHMBUS_IF_VERSION");
	must_succeed(shmbus_store_delete(
		store, "k", CONDITION(.flags = SHMBUS_IF_VERSION, .version = second), 0));
}

static void count_item(void *count, const struct shmbus_item *item)
{
	*(size_t *)count += strcmp(item->key, item->data) == 0;
}

TEST(values, a_hundred_thousand_keys_fit_in_a_container_and_their_memory_is_reused)
{
	struct shmbus_store *store = open_store(open_bus(), 0);
	long long first_peak = 0;
	char key[32];

	for (int round = 0; round < 3; round++) {
		size_t count = 0;

		must_succeed(shmbus_store_clear(store, 0));
		for (int i = 0; i < 100000; i++) {
			snprintf(key, sizeof(key), "%d/%d", round, i);
			set_text(store, key, key);
		}
		must(shmbus_store_list(store, count_item, &count) == 0 && count == 100000 &&
		     has_text(store, key, key));
		first_peak = round ? first_peak : bus_bytes();
	}
	must(bus_bytes() <= first_peak * 2 && bus_bytes() < 40 * (long long)MIB);
}

TEST(values, a_write_that_does_not_fit_changes_nothing)
{
	g_autofree char *data = g_malloc0(MIB + 1), *key = g_strnfill(SHMBUS_NAME_MAX + 1, 'k');
	struct shmbus *bus = open_bus();
	struct shmbus_store *store = open_store(bus, 0), *watcher;
	struct shmbus_item item;
	char name[8];

	must_fail(shmbus_store_set(store, key, "", 0, NULL, 0, NULL), ENAMETOOLONG, "512");
	must_fail(shmbus_store_set(store, "k", data, MIB + 1, NULL, 0, NULL), EMSGSIZE, "1 MiB");
	fill_pattern(data, MIB, 1);
	must_succeed(shmbus_store_set(store, key + 1, data, MIB, NULL, 0, NULL));
	for (int i = 0; i < 254; i++) {
		snprintf(name, sizeof(name), "%d", i);
		must_succeed(shmbus_store_set(store, name, data, MIB, NULL, 0, NULL));
	}
	set_text(store, "last", "small");
	watcher = open_store(bus, SHMBUS_CHANGES);
	must_fail(shmbus_store_set(store, "last", data, MIB, NULL, 0, NULL), EDQUOT, "256 MiB");
	must_succeed(shmbus_store_set(store, "0", data, MIB, NULL, 0, NULL));
	must(has_text(store, "last", "small") && store_info(bus).keys == 256);
	expect_no_change(watcher);
	must(shmbus_store_get(watcher, key + 1, &item) == 0 && has_pattern(item.data, MIB, 1));
}

TEST(values, a_full_file_system_is_an_error_that_changes_nothing)
{
	g_autofree char *data = g_malloc0(MIB);
	struct shmbus_store *store;

	sandbox_use_tmpfs("1m");
	store = open_store(open_bus(), 0);
	set_text(store, "k", "before");
	must_fail(shmbus_store_set(store, "k", data, MIB, NULL, PATIENCE, NULL), ENOSPC, "needs");
	must(has_text(store, "k", "before"));
	for (int i = 0; i < 20000; i++)
		must_succeed(shmbus_store_set(store, "k", &i, sizeof(i), NULL, PATIENCE, NULL));
}

TEST(values, a_handle_that_does_not_read_holds_writers_back_unless_it_is_lossy)
{
	struct shmbus *bus = open_bus();
	struct shmbus_store *writer = open_store(bus, 0), *slow = open_store(bus, SHMBUS_CHANGES);
	struct shmbus_store *lossy = open_store(bus, SHMBUS_CHANGES | SHMBUS_LOSSY);
	g_autoptr(GString) text = g_string_new("");
	struct shmbus_item item;
	struct shmbus_event event;
	int written = 0;

	while (shmbus_store_set(writer, "k", &written, sizeof(written), NULL, 0, NULL) == 0)
		written++;
	must(written == RING_POSTS &&
	     strstr(shmbus_last_error(), "the store's log is full: client"));
	must(shmbus_store_get(lossy, "k", &item) == 0 && *(const int *)item.data == written - 1);
	/* Its own write sets the unread ones aside. */
	set_text(slow, "k", "own");
	must_succeed(shmbus_store_watch(lossy, text));
	event = poll_event(bus, SHMBUS_EVENT_STORE_GAP);
	must(event.store == lossy && event.context == text && event.change->lost);
	must(shmbus_store_snapshot(lossy, join_items, text) == 0 &&
	     strcmp(text->str, "k=own;") == 0);
	set_text(writer, "k", "after");
	cr_assert_str_eq(poll_event(bus, SHMBUS_EVENT_STORE_CHANGED).change->old_value.data, "own");
	for (int i = 0; i < written; i++) {
		struct shmbus_change change;

		must(shmbus_store_receive(slow, &change, 0) == 0 &&
		     *(const int *)change.new_value.data == i);
	}
	expect_change(slow, "k", "own", "after");
}

static void write_and_stay(void *)
{
	set_text(open_store(open_bus(), 0), "k", "kept");
	say(0);
	stay();
}

TEST(values, they_outlive_their_writer_and_a_reboot)
{
	struct child *writer = spawn(write_and_stay, NULL);
	struct shmbus *copy;

	hear(writer);
	expect_output("cp shmbus.*.default copy", "");
	kill_child(writer);
	must(has_text(open_store(open_bus(), 0), "k", "kept"));
	must_succeed(shmbus_open("./copy", NULL, &copy));
	must(has_text(open_store(CLOSE_LATER(shmbus_close, copy), 0), "k", "kept"));
}

#ifdef __x86_64__
TEST(values, those_of_format_1_are_read)
{
	expect_output(
		"xxd -r " SOURCE_DIR
		"/tests/store/format-1.hex bus && export SHMBUS=./bus && busctl check >/dev/null &&"
		"busctl store export && busctl store set kept again --epoch e --intention 6 && "
		"busctl store get kept",
		"{\"format\":1,\"key\":\"\",\"value\":\"empty key\"}\n"
		"{\"format\":1,\"key\":\"kept\",\"value\":\"second\"}\nagain\n");
}
#endif
