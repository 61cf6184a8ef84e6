/* The arguments of `bridge`. busctl checks them, and shmbus-bridge acts on them. */
#ifndef BUSCTL_BRIDGE_OPTIONS_H
#define BUSCTL_BRIDGE_OPTIONS_H

#include <glib.h>

struct bridge_options {
	/* URLs with no credentials in them, which are safe to print. */
	GPtrArray *servers;
	/* Sorted, and each once. */
	GPtrArray *channels;
	const char *subject_prefix;
	char *user;
	/* From a URL: the user's password, or with no user, a token. */
	char *secret;
	const char *password_file;
	const char *token_file;
	const char *creds;
	const char *nkey;
	const char *nkey_seed;
	bool uses_tls;
	const char *tls_ca;
	const char *tls_cert;
	const char *tls_key;
	/* The copy of the arguments that the rest points into, and the URLs as they were given. */
	char **arguments;
	GPtrArray *urls;
};

/* It ends the program on a usage error, and leaves `argv` as it is. */
void bridge_options_parse(int argc, char **argv, struct bridge_options *options);
void bridge_options_clear(struct bridge_options *options);

/* Overwrite them in the process's own arguments, which every user can list. */
void bridge_options_hide_credentials(const struct bridge_options *options, char **argv);

/* For g_free(). */
char *bridge_options_list_servers(const struct bridge_options *options);

#endif
