/* What a test file includes. */
#ifndef TESTS_TEST_H
#define TESTS_TEST_H

#include "calls.h"
#include "sandbox.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SUITE(name) TestSuite(name, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 100)

/* A test after which every handle is closed, and the bus must pass shmbus_check(). */
#define TEST(suite, name)                                                                          \
	static void suite##_##name##_body(void);                                                   \
	Test(suite, name)                                                                          \
	{                                                                                          \
		suite##_##name##_body();                                                           \
		close_all();                                                                       \
	}                                                                                          \
	static void suite##_##name##_body(void)

#endif
