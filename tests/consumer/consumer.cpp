// A C++ program on the public headers, linked once with each library.
#include <iostream>
#include <shmbus.h>
#include <shmbus/sqlite.h>
#include <string>

// A private name of the library, which a program must be free to use.
extern "C" int client_join(void)
{
	return 0;
}

int main()
{
	shmbus *bus = nullptr;
	shmbus_channel *sender = nullptr, *listener = nullptr;
	shmbus_message message{};
	const std::string text = "from C++";

	if (shmbus_open(nullptr, nullptr, &bus) < 0 ||
	    shmbus_channel_open(bus, "news", nullptr, &sender) < 0 ||
	    shmbus_channel_open(bus, "news", nullptr, &listener) < 0 ||
	    shmbus_post(sender, text.data(), text.size(), SHMBUS_FOREVER) < 0 ||
	    shmbus_receive(listener, &message, 0) < 0) {
		std::cerr << shmbus_last_error() << '\n';
		return 1;
	}
	std::cout << std::string(static_cast<const char *>(message.data), message.size) << '\n';
	shmbus_channel_close(sender);
	shmbus_channel_close(listener);
	shmbus_close(bus);
	return client_join();
}
