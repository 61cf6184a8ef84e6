#include "bridge_options.h"

#include "cli.h"

enum {
	OPTION_NATS = OPTION_FIRST_OWN,
	OPTION_SUBJECT_PREFIX,
	OPTION_USER,
	OPTION_PASSWORD_FILE,
	OPTION_TOKEN_FILE,
	OPTION_CREDS,
	OPTION_NKEY,
	OPTION_NKEY_SEED,
	OPTION_TLS_CA,
	OPTION_TLS_CERT,
	OPTION_TLS_KEY
};

/* The credentials reach to the last @, so that none is taken for a host, which is printed. */
#define URL_PATTERN                                                                                \
	"^(?:(?<scheme>nats|tls)://)?(?:(?<credentials>(?:(?!://).)+)@)?"                          \
	"(?<host>[\\w.-]+|\\[[[:xdigit:]:.]+\\])(?::(?<port>\\d+))?/?$"
#define PREFIX_PATTERN "^[A-Za-z0-9_-]{1,64}(\\.[A-Za-z0-9_-]{1,64}){0,7}$"
#define DEFAULT_PORT "4222"

/* No message here may repeat what it is given. */
static void set_once(struct argp_state *state, char **field, const char *start, const char *end)
{
	g_autofree char *value = g_uri_unescape_segment(start, end, NULL);

	if (!value)
		usage_error(state, "in a URL's credentials, write a percent sign as %%25");
	if (*field && strcmp(*field, value) != 0)
		usage_error(state, "all servers must have the same credentials");
	g_free(*field);
	*field = g_steal_pointer(&value);
}

static void add_server(struct argp_state *state, const char *url)
{
	g_autoptr(GRegex) pattern =
		g_regex_new(URL_PATTERN, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
	g_autofree char *credentials = NULL, *host = NULL, *port = NULL;
	struct bridge_options *options = state->input;
	g_autoptr(GMatchInfo) match = NULL;
	bool is_tls = g_str_has_prefix(url, "tls://");
	const char *colon;

	if (!g_regex_match(pattern, url, 0, &match))
		usage_error(state, "a server's URL is nats://HOST[:PORT] or tls://HOST[:PORT], "
				   "with one --nats for each");
	credentials = g_match_info_fetch_named(match, "credentials");
	host = g_match_info_fetch_named(match, "host");
	port = g_match_info_fetch_named(match, "port");
	if (port && *port && !g_ascii_string_to_unsigned(port, 10, 1, UINT16_MAX, NULL, NULL))
		usage_error(state, "a server's port is a number from 1 to %d", UINT16_MAX);
	colon = strchr(credentials, ':');
	if (colon)
		set_once(state, &options->user, credentials, colon);
	if (*credentials)
		set_once(state, &options->secret, colon ? colon + 1 : credentials, NULL);
	options->uses_tls |= is_tls;
	g_ptr_array_add(options->urls, (char *)url);
	g_ptr_array_add(options->servers,
			g_strdup_printf("%s://%s:%s", is_tls ? "tls" : "nats", host,
					port && *port ? port : DEFAULT_PORT));
}

static void add_channel(struct argp_state *state, char *name)
{
	struct bridge_options *options = state->input;

	/* As a channel's name, its password would be in every listing. */
	if (g_regex_match_simple("^(nats|tls)://.*@", name, G_REGEX_RAW, 0))
		usage_error(state, "each server's URL needs its own --nats");
	if (strlen(name) > SHMBUS_NAME_MAX)
		usage_error(state, "a channel's name is longer than %d bytes", SHMBUS_NAME_MAX);
	if (!g_ptr_array_find_with_equal_func(options->channels, name, g_str_equal, NULL))
		g_ptr_array_add(options->channels, name);
}

static int compare_names(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

static void finish(struct argp_state *state)
{
	struct bridge_options *options = state->input;
	int identities = !!options->secret + !!options->password_file + !!options->token_file +
			 !!options->creds + !!options->nkey;

	if (!options->servers->len)
		usage_error(state, "--nats URL is missing");
	if (!options->channels->len)
		usage_error(state, "CHANNEL is missing");
	if (identities > 1)
		usage_error(state, "choose one of credentials in the URL, --password-file, "
				   "--token-file, --creds and --nkey");
	if (!options->secret && !options->user != !options->password_file)
		usage_error(state, "--user and --password-file go together");
	if (!options->nkey != !options->nkey_seed)
		usage_error(state, "--nkey and --nkey-seed go together");
	if (!options->tls_cert != !options->tls_key)
		usage_error(state, "--tls-cert and --tls-key go together");
	options->uses_tls |= options->tls_ca || options->tls_cert;
	g_ptr_array_sort(options->channels, compare_names);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct bridge_options *options = state->input;

	switch (key) {
	case OPTION_NATS:
		add_server(state, argument);
		return 0;
	case OPTION_SUBJECT_PREFIX:
		if (!g_regex_match_simple(PREFIX_PATTERN, argument,
					  G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
			usage_error(state, "a prefix is up to 8 words with dots between them, each "
					   "of up to 64 letters, digits, - and _");
		options->subject_prefix = argument;
		return 0;
	case OPTION_USER:
		g_free(options->user);
		options->user = g_strdup(argument);
		return 0;
	case OPTION_PASSWORD_FILE:
		options->password_file = argument;
		return 0;
	case OPTION_TOKEN_FILE:
		options->token_file = argument;
		return 0;
	case OPTION_CREDS:
		options->creds = argument;
		return 0;
	case OPTION_NKEY:
		options->nkey = argument;
		return 0;
	case OPTION_NKEY_SEED:
		options->nkey_seed = argument;
		return 0;
	case OPTION_TLS_CA:
		options->tls_ca = argument;
		return 0;
	case OPTION_TLS_CERT:
		options->tls_cert = argument;
		return 0;
	case OPTION_TLS_KEY:
		options->tls_key = argument;
		return 0;
	case ARGP_KEY_ARG:
		add_channel(state, argument);
		return 0;
	case ARGP_KEY_END:
		finish(state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option flags[] = {
	{ "nats", OPTION_NATS, "URL", 0,
	  "nats://HOST[:PORT], or tls:// to insist on TLS. Repeat it for a cluster's servers", 0 },
	{ "subject-prefix", OPTION_SUBJECT_PREFIX, "PREFIX", 0,
	  "Buses meet only if theirs is the same (shmbus)", 0 },
	{ "user", OPTION_USER, "NAME", 0, "Log in as this user", 0 },
	{ "password-file", OPTION_PASSWORD_FILE, "FILE", 0, "Its first line is the password", 0 },
	{ "token-file", OPTION_TOKEN_FILE, "FILE", 0, "Log in with the token on its first line",
	  0 },
	{ "creds", OPTION_CREDS, "FILE", 0, "Log in with the JWT and seed in a .creds file", 0 },
	{ "nkey", OPTION_NKEY, "PUBLIC_KEY", 0, "Log in with this NKey", 0 },
	{ "nkey-seed", OPTION_NKEY_SEED, "FILE", 0, "That NKey's seed", 0 },
	{ "tls-ca", OPTION_TLS_CA, "FILE", 0, "Use TLS, and trust these authorities", 0 },
	{ "tls-cert", OPTION_TLS_CERT, "FILE", 0, "Use TLS, and show this certificate", 0 },
	{ "tls-key", OPTION_TLS_KEY, "FILE", 0, "That certificate's private key", 0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "--nats URL CHANNEL...",
	.doc = "Relay each CHANNEL both ways between this bus and the others that bridge it to the "
	       "same NATS broker. \"bridging\" on stderr says that it is live. Further bridges on "
	       "this bus stand by. Listeners get a gap wherever messages may be missing.\v"
	       "The channel of a cache is " SHMBUS_CACHE_PREFIX "NAME. Locks and leaders stay on "
	       "their own machine; for locks across machines, use etcd.",
	.children = bus_options,
};

/* getopt repeats an unknown --option=value in full, so a value like a URL is made a word apart. */
static char **copy_arguments(int argc, char **argv)
{
	g_autoptr(GStrvBuilder) copy = g_strv_builder_new();
	bool has_options = true;

	for (int i = 0; i < argc; i++) {
		bool splits = has_options &&
			      g_regex_match_simple("^--[^=@]+=.*@", argv[i], G_REGEX_RAW, 0);
		g_auto(GStrv) words = g_strsplit(argv[i], "=", 2);

		g_strv_builder_add(copy, splits ? words[0] : argv[i]);
		if (splits)
			g_strv_builder_add(copy, words[1]);
		has_options &= strcmp(argv[i], "--") != 0;
	}
	return g_strv_builder_end(copy);
}

void bridge_options_parse(int argc, char **argv, struct bridge_options *options)
{
	*options = (struct bridge_options){ .servers = g_ptr_array_new_with_free_func(g_free),
					    .channels = g_ptr_array_new(),
					    .subject_prefix = "shmbus",
					    .arguments = copy_arguments(argc, argv),
					    .urls = g_ptr_array_new() };
	parse_arguments(&parser, (int)g_strv_length(options->arguments), options->arguments, 0,
			options);
}

void bridge_options_clear(struct bridge_options *options)
{
	g_ptr_array_unref(options->servers);
	g_ptr_array_unref(options->channels);
	g_ptr_array_unref(options->urls);
	g_strfreev(options->arguments);
	g_free(options->user);
	g_free(options->secret);
}

void bridge_options_hide_credentials(const struct bridge_options *options, char **argv)
{
	for (; *argv; argv++) {
		for (guint i = 0; i < options->urls->len; i++) {
			const char *url = options->urls->pdata[i], *at = strrchr(url, '@');
			char *place = at ? strstr(*argv, url) : NULL;

			if (!place)
				continue;
			if (strstr(url, "://"))
				place = strstr(place, "://") + strlen("://");
			/* Padded with NULs, so that it keeps no trace of them. */
			strncpy(place, at + 1, strlen(place));
		}
	}
}

char *bridge_options_list_servers(const struct bridge_options *options)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < options->servers->len; i++)
		g_string_append_printf(list, "%s%s", i ? " or " : "",
				       (const char *)options->servers->pdata[i]);
	return g_string_free(list, FALSE);
}
