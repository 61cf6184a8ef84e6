/* The fragments of store.md. */
#include "store.h"
#include "test.h"

#include <criterion/redirect.h>

SUITE(store);

TEST(store, set_and_get)
{
	struct shmbus *bus = open_bus();
	struct shmbus_store *store;

	cr_redirect_stdout();
#include "store.store.inc"
	fflush(stdout);
	cr_assert_stdout_eq_str("dark\n");
	shmbus_store_close(store);
}

struct page {
	const char *text;
	/* Another user of the store begins an intention during this step of the work. */
	int overtaken_at;
	int steps;
};

static bool render_more(struct page *page)
{
	if (++page->steps == page->overtaken_at)
		must_succeed(shmbus_epoch_begin(open_store(open_bus(), 0), "preview/42", 0,
						&(uint64_t){}));
	return page->steps < 10;
}

static size_t render(struct page *page, char *html)
{
	render_more(page);
	return (size_t)sprintf(html, "<p>%s", page->text);
}

static void preview(struct shmbus_store *store, struct page *page)
{
	char html[32];
	size_t size;

#include "store.epochs.inc"
}

TEST(store, an_outdated_preview_is_discarded)
{
	struct shmbus_store *store = open_store(open_bus(), 0);

	preview(store, &(struct page){ .text = "kept" });
	preview(store, &(struct page){ .text = "outdated", .overtaken_at = 1 });
	must(has_text(store, "preview/42", "<p>kept"));
}

TEST(store, outdated_work_stops_early)
{
	struct shmbus_store *store = open_store(open_bus(), 0);
	struct page *page = &(struct page){ .overtaken_at = 3 };
	uint64_t intention;

	must_succeed(shmbus_epoch_begin(store, "preview/42", 0, &intention));
#include "store.epochs.2.inc"
	must(page->steps == 3);
}
