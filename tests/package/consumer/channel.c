/* Pass a message between two handles, and print it. */
#include <shmbus.h>
#include <stdio.h>

int main(void)
{
	static const char text[] = "a message from shmbus " SHMBUS_VERSION;
	struct shmbus_channel *sender = NULL, *listener = NULL;
	struct shmbus_message message;
	struct shmbus *bus;
	int failed = shmbus_open(NULL, NULL, &bus) ||
		     shmbus_channel_open(bus, "news", NULL, &listener) ||
		     shmbus_channel_open(bus, "news", NULL, &sender) ||
		     shmbus_post(sender, text, sizeof(text), 0) ||
		     shmbus_receive(listener, &message, 0);

	if (failed)
		fprintf(stderr, "%s\n", shmbus_last_error());
	else
		puts(message.data);
	shmbus_channel_close(sender);
	shmbus_channel_close(listener);
	shmbus_close(bus);
	return failed;
}
