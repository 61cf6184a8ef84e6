/* The subjects and lock names that channels get. Each is for g_free(). */
#ifndef BRIDGE_NAMES_H
#define BRIDGE_NAMES_H

#include <glib.h>

/* The channel is one token, with no wildcard, and no other channel has the same. */
char *subject_of_channel(const char *prefix, const char *channel);

char *lock_name_of_channel(const char *channel);

/* For sorted names. */
char *lock_name_of_set(const GPtrArray *channels);

#endif
