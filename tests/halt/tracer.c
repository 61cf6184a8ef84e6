#include "tracer.h"

#include "test.h"

#include <dlfcn.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#define PASSES_MAX 2
#define CHANGING_PASSES_MAX 24
#define DEBUG_REGISTER(number) offsetof(struct user, u_debugreg[number])
/* For DR7: the first two breakpoints, on execution. */
#define TWO_BREAKPOINTS 0x5
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)

/* The one that is being traced. */
static pid_t thread;

void trace_begin(void)
{
	say(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 ? gettid() : 0);
	raise(SIGSTOP);
}

[[gnu::noinline]] void trace_end(void)
{
	__asm__ volatile("");
}

static int await_trap(void)
{
	int status;

	must(waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status));
	return WSTOPSIG(status);
}

static void attach(struct child *child)
{
	thread = (pid_t)hear(child);
	if (!thread)
		cr_skip_test("it needs the privilege to use ptrace");
	must(await_trap() == SIGSTOP);
	must_succeed(ptrace(PTRACE_SETOPTIONS, thread, NULL, PTRACE_O_TRACESYSGOOD));
}

static struct user_regs_struct advance(enum __ptrace_request how)
{
	struct user_regs_struct registers;

	must_succeed(ptrace(how, thread, NULL, NULL));
	must((await_trap() | 0x80) == SYSTEM_CALL_STOP);
	must_succeed(ptrace(PTRACE_GETREGS, thread, NULL, &registers));
	return registers;
}

/* Debug registers belong to one thread, so the library's own threads do not trip over these. */
static void set_breakpoints(uintptr_t address)
{
	if (ptrace(PTRACE_POKEUSER, thread, DEBUG_REGISTER(0), address) < 0 ||
	    ptrace(PTRACE_POKEUSER, thread, DEBUG_REGISTER(1), trace_end) < 0 ||
	    ptrace(PTRACE_POKEUSER, thread, DEBUG_REGISTER(7), TWO_BREAKPOINTS) < 0)
		cr_skip_test("it needs hardware breakpoints");
}

static void let_go(struct child *child, bool stopped)
{
	ptrace(PTRACE_POKEUSER, thread, DEBUG_REGISTER(7), 0);
	if (stopped)
		must_succeed(syscall(SYS_tgkill, child->pid, thread, SIGSTOP));
	must_succeed(ptrace(PTRACE_DETACH, thread, NULL, NULL));
	if (stopped)
		await_stop(child);
}

static bool file_has_changed(GBytes **known)
{
	g_autoptr(GBytes) before = *known;
	char *bytes = NULL;
	gsize size = 0;

	g_file_get_contents(bus_file(), &bytes, &size, NULL);
	*known = g_bytes_new_take(bytes, size);
	return before && !g_bytes_equal(before, *known);
}

static bool is_in(const char *object, uintptr_t address)
{
	Dl_info place;

	return dladdr((void *)address, &place) && strstr(place.dli_fname, object);
}

/* The vDSO reads the clock again if a tick has come meanwhile. Stepped slowly, it never returns. */
static struct user_regs_struct step(void)
{
	struct user_regs_struct registers = advance(PTRACE_SINGLESTEP);

	if (!is_in("linux-vdso", registers.rip))
		return registers;
	set_breakpoints((uintptr_t)ptrace(PTRACE_PEEKDATA, thread, registers.rsp, NULL));
	registers = advance(PTRACE_CONT);
	must_succeed(ptrace(PTRACE_POKEUSER, thread, DEBUG_REGISTER(7), 0));
	return registers;
}

GArray *trace_points(struct child *child)
{
	GArray *points = g_array_new(false, false, sizeof(struct halt_point));
	g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
	g_autoptr(GBytes) file = NULL;
	struct halt_point last = {};
	bool last_was_kept = true;

	attach(child);
	file_has_changed(&file);
	while (last.address != (uintptr_t)trace_end) {
		struct user_regs_struct registers = step();
		struct halt_point point = { .address = registers.rip };

		/* A string instruction steps many times. */
		if (point.address == last.address)
			continue;
		point.visit =
			GPOINTER_TO_UINT(g_hash_table_lookup(visits, (void *)point.address)) + 1;
		g_hash_table_insert(visits, (void *)point.address, GUINT_TO_POINTER(point.visit));
		point.follows_change = (file_has_changed(&file) || (long)registers.orig_rax >= 0) &&
				       point.visit <= CHANGING_PASSES_MAX;
		if (point.follows_change && !last_was_kept)
			g_array_append_val(points, last);
		last_was_kept = point.follows_change ||
				(point.visit <= PASSES_MAX && is_in("libshmbus", point.address));
		if (last_was_kept)
			g_array_append_val(points, point);
		last = point;
	}
	let_go(child, false);
	return points;
}

bool trace_halt_at(struct child *child, struct halt_point point)
{
	bool on_path = true;

	attach(child);
	set_breakpoints(point.address);
	for (unsigned visit = 0; visit < point.visit && on_path; visit++)
		on_path = advance(PTRACE_CONT).rip == point.address;
	let_go(child, on_path);
	return on_path;
}

void trace_halt_after(struct child *child, unsigned steps)
{
	attach(child);
	while (steps-- && advance(PTRACE_SINGLESTEP).rip != (uintptr_t)trace_end)
		;
	let_go(child, true);
}

/* The C library takes the failure of these for a bug of its own, or has nothing to do about it. */
static bool can_fail(unsigned long long call)
{
	return call != SYS_futex && call != SYS_rt_sigprocmask && call != SYS_rt_sigaction &&
	       call != SYS_close && call != SYS_munmap && call != SYS_getpid &&
	       call != SYS_geteuid && call != SYS_brk;
}

bool trace_fail_call(struct child *child, unsigned nth, int error)
{
	struct user_regs_struct registers;

	attach(child);
	set_breakpoints((uintptr_t)trace_end);
	while (nth && (registers = advance(PTRACE_SYSCALL)).rip != (uintptr_t)trace_end) {
		if (can_fail(registers.orig_rax) && --nth == 0) {
			registers.orig_rax = (unsigned long long)-1;
			registers.rax = (unsigned long long)-error;
			must_succeed(ptrace(PTRACE_SETREGS, thread, NULL, &registers));
		}
		advance(PTRACE_SYSCALL);
	}
	let_go(child, false);
	return nth == 0;
}
