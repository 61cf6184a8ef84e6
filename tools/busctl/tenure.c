#include "tenure.h"

#include "cli.h"
#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a command has between SIGTERM and SIGKILL once its lock has been stolen. */
#define GRACE_US (5 * G_USEC_PER_SEC)
#define EVICTION_POLL_US 10000

static const int passed_on[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

/* For the signal handlers, which run only while these signals are unblocked. */
static const struct tenure *current;
static pid_t child;

static void mask_signals(int how, sigset_t *before)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
		sigaddset(&signals, passed_on[i]);
	sigprocmask(how, &signals, before);
}

static void on_signal(int number, siginfo_t *info, void *)
{
	int saved = errno;

	if (!child || number == SIGCHLD) {
		shmbus_lock_cancel(current->lock);
		shmbus_election_cancel(current->election);
	} else if (info->si_code != SI_KERNEL || (number != SIGINT && number != SIGQUIT)) {
		/* What is typed at a terminal has reached the command already. */
		kill(child, number);
	}
	errno = saved;
}

/* With the signals blocked. */
static void catch_signals(const struct tenure *tenure)
{
	current = tenure;
	for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
		catch_signal(passed_on[i], on_signal);
	catch_signal(SIGCHLD, on_signal);
}

/* -ECANCELED after a signal for us, or an error. */
static int hold(const struct tenure *tenure)
{
	int rc;

	mask_signals(SIG_UNBLOCK, NULL);
	rc = tenure->lock ? shmbus_lock_hold(tenure->lock, SHMBUS_FOREVER)
			  : shmbus_election_hold(tenure->election, SHMBUS_FOREVER);
	mask_signals(SIG_BLOCK, NULL);
	return rc;
}

int tenure_await_signal(const struct tenure *tenure)
{
	int rc;

	mask_signals(SIG_BLOCK, NULL);
	catch_signals(tenure);
	/* A shell that execs us may have left children, whose end is no reason to let go. */
	signal(SIGCHLD, SIG_DFL);
	printf("%" PRIu64 "\n", tenure->grant.token);
	if (output_flush() != EX_OK)
		return EX_IOERR;
	rc = hold(tenure);
	return rc == -ECANCELED ? EX_OK : conclude(rc);
}

int tenure_exec(const struct tenure *tenure, char **command)
{
	g_autofree char *token = g_strdup_printf("%" PRIu64, tenure->grant.token);

	setenv("SHMBUS_TOKEN", token, true);
	setenv("SHMBUS_PREVIOUS", shmbus_previous_name(tenure->grant.previous), true);
	execvp(command[0], command);
	return complain(errno == ENOMEM ? EX_OSERR : EX_UNAVAILABLE, "cannot run %s: %s",
			command[0], strerror(errno));
}

/* Signal each child that `told` does not have yet. As a subreaper we inherit the command's too. */
static void signal_children(int number, GHashTable *told)
{
	g_autofree char *listing = NULL;
	char *next;

	if (!g_file_get_contents("/proc/thread-self/children", &listing, NULL, NULL))
		listing = g_strdup_printf("%d", child);
	next = listing;
	for (long pid; (pid = strtol(next, &next, 10)) > 0;)
		if (g_hash_table_add(told, GINT_TO_POINTER(pid)) || number == SIGKILL)
			kill((pid_t)pid, number);
}

static void evict(void)
{
	g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
	gint64 deadline = g_get_monotonic_time() + GRACE_US;

	for (pid_t ended = 0; ended >= 0; ended = waitpid(-1, NULL, WNOHANG)) {
		if (ended == child)
			child = 0;
		signal_children(g_get_monotonic_time() < deadline ? SIGTERM : SIGKILL, told);
		if (!ended)
			g_usleep(EVICTION_POLL_US);
	}
}

static int supervise(const struct tenure *tenure)
{
	int rc, status;

	while ((rc = hold(tenure)) == -ECANCELED)
		for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
			if (ended == child)
				return status_of_command(status);
	status = conclude(rc);
	evict();
	return status;
}

int tenure_run(const struct tenure *tenure, char **command)
{
	sigset_t before;

	mask_signals(SIG_BLOCK, &before);
	/* If it were ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child = fork();
	if (child < 0)
		return complain(EX_OSERR, "cannot fork: %s", strerror(errno));
	if (child == 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		_exit(tenure_exec(tenure, command));
	}
	catch_signals(tenure);
	return supervise(tenure);
}
