/* What `top` shows. */
#ifndef BUSCTL_DASHBOARD_H
#define BUSCTL_DASHBOARD_H

#include "text.h"

/* The last look, which rates are measured from. Zeroed at first. */
struct dashboard {
	GHashTable *posts;
	gint64 taken_at;
	/* 0, or the library's error, which is then all that the screen says. */
	int result;
};

/* Look at the bus, and return the lines of a screen that is `height` tall, or 0 for any height. */
GPtrArray *dashboard_render(struct dashboard *dashboard, size_t height);

void dashboard_free(struct dashboard *dashboard);

#endif
