/* A pause is not a death, however long it lasts. */
#include "shell.h"
#include "test.h"

TestSuite(pause, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 300);

TEST(pause, a_holder_that_is_stopped_for_a_minute_keeps_its_lock)
{
	struct child *holder = spawn_locker("l", SHMBUS_EXCLUSIVE);
	uint64_t token = hear_grant(holder).token;
	struct shmbus *bus = open_bus();
	struct shmbus_lock *rival = open_lock(bus, "l");

	stop_child(holder);
	must_fail(shmbus_lock_acquire(rival, SHMBUS_EXCLUSIVE, 60 * SECOND, NULL), ETIMEDOUT,
		  "stopped");
	must_succeed(shmbus_token_verify(bus, "l", token));
	expect_output("busctl locks --json | jq -c '[.name, .state, .stopped, .seconds > 59]'",
		      "[\"l\",\"held\",true,true]\n");
	expect_output("busctl locks | grep -c stopped", "1\n");
	resume_child(holder);
	tell(holder);
	cr_assert_eq(hear(holder), 0);
	cr_assert_eq(acquire(rival, SHMBUS_EXCLUSIVE).previous, SHMBUS_PREVIOUS_RELEASED);
}
