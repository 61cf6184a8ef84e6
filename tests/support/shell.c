#include "shell.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <unistd.h>

struct job {
	const char *name;
	const char *script;
};

static void redirect(int fd, const char *job, const char *suffix)
{
	g_autofree char *path = g_strconcat(job, suffix, NULL);

	must(dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), fd) == fd);
}

static void run_job(void *argument)
{
	const struct job *job = argument;
	sigset_t none;

	must(dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) == STDIN_FILENO);
	redirect(STDOUT_FILENO, job->name, ".out");
	redirect(STDERR_FILENO, job->name, ".err");
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	say(0);
	must(execlp("bash", "bash", "-o", "pipefail", "-c", job->script, NULL) == 0);
}

static struct child *start_script(const char *job, const char *script)
{
	struct child *child = spawn(run_job, &(struct job){ job, script });

	hear(child);
	return child;
}

struct child *start(const char *job, const char *command)
{
	g_autofree char *script = g_strconcat("exec ", command, NULL);

	return start_script(job, script);
}

struct child *start_listening(const char *job, const char *command)
{
	g_autofree char *errors = g_strconcat(job, ".err", NULL);
	struct child *child = start(job, command);

	await_contents(errors, "listening\n");
	return child;
}

const char *contents(const char *path)
{
	static char *text;

	g_clear_pointer(&text, g_free);
	return g_file_get_contents(path, &text, NULL, NULL) ? text : "";
}

void await_contents(const char *path, const char *words)
{
	for (int64_t end = now() + PATIENCE; !strstr(contents(path), words); yield_briefly())
		if (now() > end)
			cr_assert_fail("%s never had \"%s\", only \"%s\"", path, words,
				       contents(path));
}

void check_run(const char *file, int line, const char *script, int status, const char *out,
	       const char *err)
{
	int ended = await_exit(start_script("run", script));
	g_autofree char *printed = g_strdup(contents("run.out"));
	const char *said = contents("run.err");

	cr_assert(ended == status && strcmp(printed, out) == 0 && strstr(said, err),
		  "%s:%d: %s\nstatus %d, wanted %d\nstdout \"%s\", wanted \"%s\"\n"
		  "stderr \"%s\", wanted \"%s\" in it",
		  file, line, script, ended, status, printed, out, said, err);
}
