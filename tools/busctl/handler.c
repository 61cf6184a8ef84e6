#include "handler.h"

#include "cli.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of what a failed command printed, this much goes into the error. */
#define EXCERPT_MAX 512

/* A file, so that a command which prints before it reads cannot deadlock with us. */
static int make_input(const struct shmbus_request *request)
{
	int fd = memfd_create("request", MFD_CLOEXEC);

	if (fd < 0 || pwrite(fd, request->data, request->size, 0) == (ssize_t)request->size)
		return fd;
	close(fd);
	return -1;
}

static char **make_environment(const struct shmbus_request *request)
{
	g_autofree char *token = g_strdup_printf("%" PRIu64, request->token);
	g_autofree char *client = g_strdup_printf("%" PRIu64, request->client);
	g_autofree char *attempt = g_strdup_printf("%u", request->attempt);
	char **environment = g_get_environ();

	environment = g_environ_setenv(environment, "SHMBUS_TOKEN", token, true);
	environment = g_environ_setenv(environment, "SHMBUS_CLIENT", client, true);
	environment = g_environ_setenv(environment, "SHMBUS_ATTEMPT", attempt, true);
	return request->key ? g_environ_setenv(environment, "SHMBUS_KEY", request->key, true)
			    : g_environ_unsetenv(environment, "SHMBUS_KEY");
}

static void prepare_child(void *parent)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* It must not go on beside the next leader's. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != GPOINTER_TO_INT(parent))
		_exit(EX_OSERR);
}

/* It stops one piece past the limit. */
static GString *read_and_close(int fd)
{
	GString *output = g_string_new("");
	char piece[16 * 1024];
	ssize_t size;

	while (output->len <= SHMBUS_MESSAGE_MAX && (size = read(fd, piece, sizeof(piece))) > 0)
		g_string_append_len(output, piece, size);
	close(fd);
	return output;
}

static void answer(struct shmbus_request *request, const char *program, pid_t child, int from_child)
{
	g_autoptr(GString) output = read_and_close(from_child);
	g_autofree char *error = NULL;
	int status = 0;

	waitpid(child, &status, 0);
	if (status == 0 || output->len > SHMBUS_MESSAGE_MAX) {
		shmbus_respond(request, output->str, output->len);
		return;
	}
	status = status_of_command(status);
	g_strchomp(output->str);
	error = g_strdup_printf("%s exited with status %d%s%.*s", program, status,
				*output->str ? ": " : "", EXCERPT_MAX, output->str);
	shmbus_respond_error(request, status == EX_TEMPFAIL ? -EAGAIN : status, error);
}

void handler_run(void *command, struct shmbus_request *request)
{
	g_auto(GStrv) environment = make_environment(request);
	g_autoptr(GError) error = NULL;
	int input = make_input(request), from_child;
	GPid child;

	if (input < 0) {
		shmbus_respond_error(request, -EAGAIN, "the server has no room for the request");
		return;
	}
	if (g_spawn_async_with_pipes_and_fds(NULL, command, (const char *const *)environment,
					     G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
					     prepare_child, GINT_TO_POINTER(getpid()), input, -1,
					     -1, NULL, NULL, 0, &child, NULL, &from_child, NULL,
					     &error))
		answer(request, *(char **)command, child, from_child);
	else
		shmbus_respond_error(request, EX_UNAVAILABLE, error->message);
	close(input);
}
