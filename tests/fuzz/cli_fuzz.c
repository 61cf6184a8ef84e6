/* A number on the command line has the value of its digits, or is a usage error. */
#include "cli.h"
#include "fuzz.h"

#include <math.h>
#include <setjmp.h>

static struct argp_state quiet = { .flags = ARGP_NO_ERRS };
static jmp_buf refusal;

/* The linker puts leave_parser() in the place of exit(). */
[[noreturn]] void real_exit(int status) __asm__("__real_exit");
/* NOLINTNEXTLINE(misc-use-internal-linkage): the linker must see it. */
[[noreturn]] void leave_parser(int status) __asm__("__wrap_exit");

void leave_parser(int status)
{
	if (status == EX_USAGE)
		longjmp(refusal, 1);
	real_exit(status);
}

static bool accepts_number(const char *text, unsigned base, uint64_t max, uint64_t *number)
{
	if (setjmp(refusal))
		return false;
	*number = parse_number(&quiet, text, base, max);
	return true;
}

static bool accepts_seconds(const char *text, int64_t *ns)
{
	if (setjmp(refusal))
		return false;
	*ns = parse_seconds(&quiet, text);
	return true;
}

static void check_number(const char *text, unsigned base, uint64_t max)
{
	uint64_t expected = 0, number = 0;
	bool valid = *text;

	for (const char *at = text; *at && valid; at++)
		valid = (unsigned)(*at - '0') < base &&
			g_uint64_checked_mul(&expected, expected, base) &&
			g_uint64_checked_add(&expected, expected, (unsigned)(*at - '0'));
	valid = valid && expected <= max;
	require(accepts_number(text, base, max, &number) == valid);
	require(!valid || number == expected);
}

/* Other notations are accepted too, but only plain decimals are promised. */
static void check_seconds(const char *text)
{
	const char *point = text + strspn(text, "0123456789");
	const char *end = *point == '.' ? point + 1 + strspn(point + 1, "0123456789") : point;
	long double expected;
	int64_t ns = 0;
	bool accepted = accepts_seconds(text, &ns);

	require(ns >= 0);
	if (point == text || *end)
		return;
	expected = fminl(strtold(text, NULL) * NS_PER_SECOND, SHMBUS_FOREVER);
	require(accepted && fabsl(ns - expected) <= 1 + expected * 1e-15L);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_string(data, size);

	check_number(text, 8, 0777);
	check_number(text, 10, UINT32_MAX);
	check_number(text, 10, UINT64_MAX);
	check_seconds(text);
	return 0;
}
