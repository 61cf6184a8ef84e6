/* Operation keys. They start with the time, so an index of them grows at its end. */
#include "os/arguments.h"
#include "os/clock.h"

#include <inttypes.h>
#include <shmbus/call.h>
#include <stdio.h>
#include <sys/random.h>

int shmbus_key_make(char key[SHMBUS_KEY_SIZE])
{
	uint64_t time = (uint64_t)(clock_read(CLOCK_REALTIME) / MILLISECOND);
	uint16_t noise[5];

	if (!key)
		return fail_null("the place for the key");
	if (getrandom(noise, sizeof(noise), 0) != sizeof(noise))
		return fail_errno("cannot make an operation key");
	snprintf(key, SHMBUS_KEY_SIZE, "%08" PRIx32 "-%04x-7%03x-%04x-%04x%04x%04x",
		 (uint32_t)(time >> 16), (uint16_t)time, noise[0] >> 4, 0x8000 | noise[1] >> 2,
		 noise[2], noise[3], noise[4]);
	return 0;
}
