/* What the commands share: options, the bus, and failing. Each returns its exit status. */
#ifndef BUSCTL_CLI_H
#define BUSCTL_CLI_H

#include <argp.h>
#include <shmbus.h>
#include <signal.h>
#include <sysexits.h>

#define NS_PER_MICROSECOND INT64_C(1000)
#define NS_PER_MILLISECOND (1000 * NS_PER_MICROSECOND)
#define NS_PER_SECOND (1000 * NS_PER_MILLISECOND)
/* A wait on a terminal says for whom after this long. */
#define NOTICE_AFTER NS_PER_SECOND

int command_post(int argc, char **argv);
int command_send(int argc, char **argv);
int command_listen(int argc, char **argv);
int command_lock(int argc, char **argv);
int command_elect(int argc, char **argv);
int command_locks(int argc, char **argv);
int command_leader(int argc, char **argv);
int command_serve(int argc, char **argv);
int command_call(int argc, char **argv);
int command_sql(int argc, char **argv);
int command_store(int argc, char **argv);
int command_invalidate(int argc, char **argv);
int command_peers(int argc, char **argv);
int command_channels(int argc, char **argv);
int command_monitor(int argc, char **argv);
int command_top(int argc, char **argv);
int command_metrics(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_bridge(int argc, char **argv);
int command_check(int argc, char **argv);
int command_list(int argc, char **argv);
int command_destroy(int argc, char **argv);

/* NULL for the default bus. */
extern const char *bus_name;

/* How this process appears to the bus's other clients. */
extern const char *bus_label;

/* The options that choose the bus, which are accepted before and after the command. */
extern const struct argp_child bus_options[];

/* Those given so far, as arguments for another program. For g_strfreev(). */
char **repeat_bus_options(void);

/* Keys for options with no short form. */
enum { OPTION_JSON = 0x100, OPTION_FIRST_OWN };

/* Each of these ends the program on a usage error. */
void parse_arguments(const struct argp *parser, int argc, char **argv, unsigned flags, void *input);
[[gnu::format(printf, 2, 3)]] [[noreturn]] void usage_error(struct argp_state *state,
							    const char *format, ...);
int64_t parse_seconds(struct argp_state *state, const char *text);
uint64_t parse_number(struct argp_state *state, const char *text, unsigned base, uint64_t max);

/* The end of an argp parser for a command that needs one name, called `what`, and no more. */
error_t parse_name(int key, char *argument, struct argp_state *state, const char *what,
		   const char **name);

/* The same for one that takes none. */
error_t parse_no_names(int key, char *argument, struct argp_state *state);

int open_bus(uint32_t flags, struct shmbus **bus);

/* Print a message on stderr, with any control characters escaped, and return `status`. */
[[gnu::format(printf, 2, 3)]] int complain(int status, const char *format, ...);

/* The exit status for a library call's result. A failure is reported. */
int conclude(int rc);

/* The same for a command that only looks: a bus that does not exist has nothing in it to show. */
int conclude_look(int rc);

/* From a wait status, as a shell gives it. */
int status_of_command(int wait_status);

/* Unless the signal is ignored, as under nohup. System calls are not restarted. */
void catch_signal(int number, void (*handler)(int, siginfo_t *, void *));

/* The same for those that ask a program to end. */
void catch_stop_signals(void (*handler)(int, siginfo_t *, void *));

#endif
