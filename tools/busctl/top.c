/* `top`: the dashboard on a terminal, or once as plain text. */
#include "cli.h"
#include "dashboard.h"

#include <curses.h>
#include <locale.h>
#include <unistd.h>

#define INTERVAL_MIN (10 * NS_PER_MILLISECOND)
#define INTERVAL_MAX (3600 * NS_PER_SECOND)

enum { OPTION_ONCE = OPTION_FIRST_OWN };

struct top {
	int milliseconds;
	bool once;
};

static volatile sig_atomic_t signalled;

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct top *top = state->input;
	int64_t interval;

	if (key == OPTION_ONCE) {
		top->once = true;
	} else if (key == 'd') {
		interval = parse_seconds(state, argument);
		top->milliseconds =
			(int)(CLAMP(interval, INTERVAL_MIN, INTERVAL_MAX) / NS_PER_MILLISECOND);
	} else {
		return parse_no_names(key, argument, state);
	}
	return 0;
}

static const struct argp_option flags[] = {
	{ "interval", 'd', "SECONDS", 0, "The time between looks (1)", 0 },
	{ "once", OPTION_ONCE, NULL, 0, "Print one screen as text, as when there is no terminal",
	  0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.doc = "Show channel rates, listener lag, locks and leaders as they change. q quits.",
	.children = bus_options,
};

static void stop(int, siginfo_t *, void *)
{
	signalled = true;
}

static void draw(const GPtrArray *lines)
{
	erase();
	for (int y = 0; y < LINES && (guint)y < lines->len; y++) {
		const char *line = lines->pdata[y];
		bool is_heading = y > 0 && !*(const char *)lines->pdata[y - 1];

		attrset(is_heading                             ? A_REVERSE
			: g_str_has_prefix(line, "wait cycle") ? A_BOLD
							       : A_NORMAL);
		mvaddstr(y, 0, line);
		/* Whatever did not fit has wrapped. */
		if (y + 1 < LINES) {
			move(y + 1, 0);
			clrtobot();
		}
	}
	refresh();
}

static int run_screen(const struct top *top, struct dashboard *dashboard)
{
	SCREEN *screen;

	catch_stop_signals(stop);
	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return complain(EX_UNAVAILABLE,
				"this terminal's type, $TERM, is unknown; use --once");
	cbreak();
	noecho();
	curs_set(0);
	timeout(top->milliseconds);
	/* A terminal that has gone gives no SIGHUP under nohup, and no wait for a key either. */
	for (int key = 0; key != 'q' && key != 'Q' && !signalled && isatty(STDIN_FILENO);
	     key = getch()) {
		g_autoptr(GPtrArray) lines = dashboard_render(dashboard, (size_t)LINES);

		draw(lines);
	}
	endwin();
	delscreen(screen);
	return EX_OK;
}

static int print_once(const struct top *top, struct dashboard *dashboard)
{
	g_autoptr(GPtrArray) lines = NULL;

	/* Rates take two looks. */
	g_ptr_array_unref(dashboard_render(dashboard, 1));
	if (dashboard->result == 0)
		g_usleep(top->milliseconds * 1000UL);
	lines = dashboard_render(dashboard, 0);
	if (dashboard->result < 0)
		return conclude_look(dashboard->result);
	for (guint i = 0; i < lines->len; i++)
		puts(lines->pdata[i]);
	return EX_OK;
}

int command_top(int argc, char **argv)
{
	struct top top = { .milliseconds = 1000 };
	struct dashboard dashboard = {};
	int status;

	parse_arguments(&parser, argc, argv, 0, &top);
	status = top.once || !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO)
			 ? print_once(&top, &dashboard)
			 : run_screen(&top, &dashboard);
	dashboard_free(&dashboard);
	return status;
}
