/* `bridge` becomes the program shmbus-bridge, which is an optional part of the build. */
#include "bridge_options.h"
#include "cli.h"

#include <errno.h>
#include <unistd.h>

int command_bridge(int argc, char **argv)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL), *folder = NULL,
			*program = NULL;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) earlier_options = repeat_bus_options();
	g_auto(GStrv) arguments = NULL;
	struct bridge_options options;

	g_strv_builder_add(builder, argv[0]);
	for (char **option = earlier_options; *option; option++)
		g_strv_builder_add(builder, *option);
	for (int i = 1; i < argc; i++)
		g_strv_builder_add(builder, argv[i]);
	arguments = g_strv_builder_end(builder);
	/* For --help and for mistakes, whether or not the program is there. */
	bridge_options_parse(argc, argv, &options);
	bridge_options_clear(&options);
	if (!self)
		return complain(EX_UNAVAILABLE, "cannot find shmbus-bridge without /proc");
	folder = g_path_get_dirname(self);
	program = g_build_filename(folder, "shmbus-bridge", NULL);
	execv(program, arguments);
	return complain(EX_UNAVAILABLE, "cannot run %s: %s%s", program, g_strerror(errno),
			errno == ENOENT
				? "; it is built only where the NATS C client (libnats-dev) "
				  "is installed"
				: "");
}
