#include "broker.h"

#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define IO_BUFFER_SIZE (256 * 1024)
/* A broker that hangs or is cut off is given up after one write's deadline, or three pings. */
#define WRITE_DEADLINE_MS 10000
#define PING_INTERVAL_MS 5000
#define HANDSHAKE_SECONDS 5

/* The client would print them. They are found through the connection and its subscriptions. */
static void ignore_error(natsConnection *, natsSubscription *, natsStatus, void *)
{
}

static bool set_transport(natsOptions *options, const struct bridge_options *given)
{
	return natsOptions_SetServers(options, (const char **)given->servers->pdata,
				      (int)given->servers->len) == NATS_OK &&
	       natsOptions_SetName(options, "shmbus-bridge") == NATS_OK &&
	       natsOptions_SetAllowReconnect(options, false) == NATS_OK &&
	       natsOptions_SetNoEcho(options, true) == NATS_OK &&
	       natsOptions_SetSendAsap(options, true) == NATS_OK &&
	       natsOptions_SetIOBufSize(options, IO_BUFFER_SIZE) == NATS_OK &&
	       natsOptions_SetWriteDeadline(options, WRITE_DEADLINE_MS) == NATS_OK &&
	       natsOptions_SetPingInterval(options, PING_INTERVAL_MS) == NATS_OK &&
	       natsOptions_SetErrorHandler(options, ignore_error, NULL) == NATS_OK;
}

static bool set_tls(natsOptions *options, const struct bridge_options *given)
{
	return !given->uses_tls ||
	       (natsOptions_SetSecure(options, true) == NATS_OK &&
		(!given->tls_ca ||
		 natsOptions_LoadCATrustedCertificates(options, given->tls_ca) == NATS_OK) &&
		(!given->tls_cert || natsOptions_LoadCertificatesChain(options, given->tls_cert,
								       given->tls_key) == NATS_OK));
}

static natsStatus set_identity(natsOptions *options, const struct bridge_options *given,
			       const char *secret)
{
	if (given->creds)
		return natsOptions_SetUserCredentialsFromFiles(options, given->creds, NULL);
	if (given->nkey)
		return natsOptions_SetNKeyFromSeed(options, given->nkey, given->nkey_seed);
	if (given->user)
		return natsOptions_SetUserInfo(options, given->user, secret);
	return secret ? natsOptions_SetToken(options, secret) : NATS_OK;
}

static int read_secret(const struct bridge_options *given, char **secret)
{
	const char *path = given->password_file ? given->password_file : given->token_file;
	g_autoptr(GError) error = NULL;

	if (!path) {
		*secret = g_strdup(given->secret);
		return EX_OK;
	}
	if (!g_file_get_contents(path, secret, NULL, &error))
		return complain(EX_NOINPUT, "%s", error->message);
	(*secret)[strcspn(*secret, "\r\n")] = '\0';
	return **secret ? EX_OK : complain(EX_DATAERR, "the first line of \"%s\" is empty", path);
}

/* The client puts them into JSON as they are. */
static int check_text(const char *credential)
{
	if (credential && g_regex_match_simple("[\"\\\\\\x00-\\x1f]", credential, G_REGEX_RAW, 0))
		return complain(EX_DATAERR, "the NATS client cannot send credentials that have a "
					    "double quote, a backslash or a control character");
	return EX_OK;
}

/* The client opens some of them only when a broker asks. */
static int check_files(const struct bridge_options *given)
{
	const char *paths[] = { given->creds, given->nkey_seed, given->tls_ca, given->tls_cert,
				given->tls_key };

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		if (paths[i] && access(paths[i], R_OK) < 0)
			return complain(EX_NOINPUT, "cannot read \"%s\": %s", paths[i],
					g_strerror(errno));
	return EX_OK;
}

int broker_configure(const struct bridge_options *given, natsConnectionHandler on_close,
		     void *context, natsOptions **options)
{
	g_autofree char *secret = NULL, *cause = NULL;
	int status = check_files(given);

	if (status == EX_OK)
		status = read_secret(given, &secret);
	if (status == EX_OK)
		status = check_text(given->user);
	if (status == EX_OK)
		status = check_text(secret);
	if (status != EX_OK)
		return status;
	if (natsOptions_Create(options) == NATS_OK && set_transport(*options, given) &&
	    set_tls(*options, given) && set_identity(*options, given, secret) == NATS_OK &&
	    natsOptions_SetClosedCB(*options, on_close, context) == NATS_OK)
		return EX_OK;
	cause = broker_explain(NULL, NATS_ERR);
	return complain(EX_DATAERR, "the NATS client refuses its options: %s", cause);
}

static thread_local volatile sig_atomic_t was_interrupted;

static void note_interruption(int)
{
	was_interrupted = true;
}

/* The client shakes hands on a blocking socket, with no deadline, so only a signal ends that. */
natsStatus broker_connect(natsOptions *options, natsConnection **connection)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGRTMIN,
				  ._sigev_un._tid = gettid() };
	struct itimerspec each_server = { .it_value.tv_sec = HANDSHAKE_SECONDS,
					  .it_interval.tv_sec = HANDSHAKE_SECONDS };
	sigset_t only, usual;
	natsStatus status;
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
		return NATS_SYS_ERROR;
	sigaction(SIGRTMIN, &(struct sigaction){ .sa_handler = note_interruption }, NULL);
	sigemptyset(&only);
	sigaddset(&only, SIGRTMIN);
	pthread_sigmask(SIG_UNBLOCK, &only, &usual);
	was_interrupted = false;
	timer_settime(timer, 0, &each_server, NULL);
	status = natsConnection_Connect(connection, options);
	timer_delete(timer);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return status == NATS_SSL_ERROR && was_interrupted ? NATS_TIMEOUT : status;
}

int broker_refusal(natsStatus status)
{
	if (status == NATS_NOT_PERMITTED)
		return EX_NOPERM;
	return status == NATS_MAX_PAYLOAD ? EX_PROTOCOL : EX_OK;
}

int broker_login_refusal(natsStatus status)
{
	switch (status) {
	case NATS_CONNECTION_AUTH_FAILED:
	case NATS_NOT_PERMITTED:
		return EX_NOPERM;
	case NATS_SSL_ERROR:
	case NATS_SECURE_CONNECTION_WANTED:
	case NATS_SECURE_CONNECTION_REQUIRED:
	case NATS_NO_SERVER_SUPPORT:
	case NATS_PROTOCOL_ERROR:
		return EX_PROTOCOL;
	default:
		return EX_OK;
	}
}

char *broker_explain(natsConnection *connection, natsStatus status)
{
	g_autoptr(GRegex) source_line = g_regex_new("^\\([^)]*:\\d+\\): ", 0, 0, NULL);
	natsStatus last = NATS_OK;
	const char *text = NULL;

	if (connection)
		last = natsConnection_GetLastError(connection, &text);
	if (last == NATS_OK) {
		text = nats_GetLastError(&last);
		if (connection && last != status)
			text = NULL;
	}
	if (!text || !*text)
		text = natsStatus_GetText(status);
	if (status == NATS_TIMEOUT && last == NATS_SSL_ERROR)
		text = "the TLS handshake timed out";
	if (status == NATS_MAX_PAYLOAD)
		text = "its max_payload leaves no room after a frame's header";
	if (g_str_has_suffix(text, "Expected 'PONG', got ''"))
		text = "it hung up during the login, as it does for a missing client certificate";
	return g_regex_replace_literal(source_line, text, -1, 0, "", 0, NULL);
}
