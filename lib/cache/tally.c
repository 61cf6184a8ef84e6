#include "cache/tally.h"

#include <pthread.h>

thread_local unsigned tally_stripe;

/* A bit for each stripe. */
static word taken;
static pthread_key_t at_thread_exit;
static bool has_key;

static void give_stripe_back(void *)
{
	fetch_add(&taken, -(UINT64_C(1) << (tally_stripe - 1)));
	tally_stripe = 0;
}

static void make_key(void)
{
	has_key = pthread_key_create(&at_thread_exit, give_stripe_back) == 0;
}

void tally_add_without_stripe(struct tally *tally)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t seen = load(&taken);

	fetch_add(&tally->stripes[TALLY_STRIPES].count, 1);
	pthread_once(&once, make_key);
	if (!has_key || !~seen || !cas(&taken, seen, seen | (seen + 1)))
		return;
	tally_stripe = (unsigned)__builtin_ctzll(~seen) + 1;
	if (pthread_setspecific(at_thread_exit, &tally_stripe) != 0)
		give_stripe_back(NULL);
}

uint64_t tally_sum(const struct tally *tally)
{
	uint64_t sum = 0;

	for (int i = 0; i <= TALLY_STRIPES; i++)
		sum += load(&tally->stripes[i].count);
	return sum;
}
