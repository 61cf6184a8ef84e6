/* Credentials, TLS, and mistakes in the arguments. */
#include "network.h"

#include <netinet/in.h>

#define SECRET "hunter2"
#define USERS "authorization { user: ada, password: " SECRET " }"
#define TLS "tls { cert_file: server.pem, key_file: server.key, ca_file: ca.pem, timeout: 20, "
/* A key pair made for this test. */
#define NKEY "UCFMY6PUA2EP4LLYCRWDVLFXBORCS5ZBGLI5J2A4NXWQR4C3L727Q43P"
#define NKEY_SEED "SUAHHOM2K5TQDAXALZB2GCNOVWZLVSHZTMWCIYISO5KOUVLTGWXTPKE4LI"

SUITE(access);

static void expect_crossing(void)
{
	struct shmbus_channel *listener = open_listener("b", "news");

	post_text(open_sender("a", "news"), "hello");
	expect_text(listener, "hello");
	shmbus_channel_close(disown(listener));
}

static void cross_with(const char *arguments)
{
	start_bridge("a", arguments);
	start_bridge("b", arguments);
	expect_crossing();
}

static void set_url(const char *before_port)
{
	g_autofree char *url = g_strconcat(before_port, ":", getenv("PORT"), NULL);

	setenv("URL", url, true);
}

TEST(access, a_password_in_the_url_shows_nowhere)
{
	struct child *broker = start_broker(USERS), *bridge;
	g_autofree char *listing = NULL;

	set_url("nats://ada:" SECRET "@127.0.0.1");
	bridge = start_bridge("a", "--nats=$URL news");
	start_bridge("b", "news");
	expect_crossing();
	kill_child(broker);
	await_contents("a.err", "cannot connect to nats://127.0.0.1:");
	listing = g_strdup_printf("{ cat /proc/%d/cmdline a.err; for view in peers locks channels "
				  "metrics; do busctl --bus a $view; done; } >listing; "
				  "grep -a -c " SECRET " listing shmbus.*.a -h",
				  bridge->pid);
	expect_run(listing, 1, "0\n0\n", "");
	expect_output("tr '\\0' ' ' <listing | grep -c -e '--nats=nats://127.0.0.1'", "1\n");
}

TEST(access, no_error_repeats_a_password)
{
	start_broker("authorization { user: ada, password: other }");
	expect_output("h=127.0.0.1:$PORT; u=nats://ada:" SECRET "; for arguments in "
		      "\"--nats $u@$h\" \"--nast=$u@$h\" \"--nats x$u@$h\" \"--nats $u\" "
		      "\"--nats $u%@$h\" \"--nats $u@$h,$u@$h\" \"--nats $h $u@$h\"; do "
		      "busctl bridge $arguments news 2>>errors; echo -n \"$? \"; done; "
		      "! grep " SECRET " errors",
		      "77 64 64 64 64 64 64 ");
}

TEST(access, a_password_may_have_punctuation)
{
	start_broker("authorization { user: ada, password: 'a,b@d/e:f%g é' }");
	expect_output("echo 'a,b@d/e:f%g é' >password", "");
	expect_run("busctl bridge --nats $URL --user ada --password-file <(echo 'a\"b') news", 65,
		   "", "double quote");
	start_bridge("a", "--user ada --password-file password news");
	set_url("nats://ada:a,b@d/e:f%25g%20é@127.0.0.1");
	start_bridge("b", "news");
	expect_crossing();
}

TEST(access, a_token)
{
	start_broker("authorization { token: " SECRET " }");
	expect_run("busctl bridge --nats $URL news", 77, "", "Authorization Violation");
	expect_output("echo " SECRET " >token", "");
	start_bridge("a", "--token-file token news");
	set_url(SECRET "@127.0.0.1");
	start_bridge("b", "news");
	expect_crossing();
}

TEST(access, an_nkey)
{
	start_broker("authorization { users: [ { nkey: " NKEY " } ] }");
	expect_output("echo " NKEY_SEED " >seed", "");
	cross_with("--nkey " NKEY " --nkey-seed seed news");
}

TEST(access, a_creds_file)
{
	expect_output("cp " SOURCE_DIR "/tests/bridge/{operator.conf,user.creds} .", "");
	start_broker("include operator.conf");
	expect_run("busctl bridge --nats $URL news", 77, "", "Authorization Violation");
	cross_with("--creds user.creds news");
}

TEST(access, even_a_standby_fails_at_once_with_wrong_credentials)
{
	start_broker(USERS);
	expect_output("echo " SECRET " >right; echo no >wrong", "");
	start_bridge("a", "--user ada --password-file right news");
	expect_run("busctl --bus a bridge --nats $URL --user ada --password-file wrong news", 77,
		   "", "Authorization Violation");
}

TEST(access, a_subject_that_is_denied_is_an_error)
{
	start_broker("no_auth_user: ada, authorization { users: [ { user: ada, password: x, "
		     "permissions: { publish: { deny: shmbus.mute }, "
		     "subscribe: { deny: shmbus.deaf } } } ] }");
	expect_run("busctl bridge --nats $URL news mute", 77, "", "Publish to \"shmbus.mute\"");
	expect_run("busctl bridge --nats $URL news deaf", 77, "",
		   "Subscription to \"shmbus.deaf\"");
}

static void make_certificates(void)
{
	expect_output(
		"new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
		"-subj /CN=$1 -keyout $1.key -out $1.pem \"${@:2}\"; }; "
		"new ca && new stranger && new client -CA ca.pem -CAkey ca.key && "
		"new server -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost",
		"");
}

TEST(access, tls_verifies_the_broker)
{
	make_certificates();
	start_broker(TLS "}");
	expect_run("busctl bridge --nats tls://localhost:$PORT news", 76, "", "SSL");
	expect_run("busctl bridge --nats nats://localhost:$PORT news", 76, "", "SSL");
	expect_run("busctl bridge --nats localhost:$PORT --tls-ca stranger.pem news", 76, "",
		   "SSL");
	expect_run("busctl bridge --nats tls://127.0.0.1:$PORT --tls-ca ca.pem news", 76, "",
		   "mismatch");
	set_url("tls://localhost");
	cross_with("--tls-ca ca.pem news");
}

TEST(access, tls_with_a_client_certificate_carries_a_large_message)
{
	struct shmbus_channel *a = open_listener("a", "news"), *b;

	make_certificates();
	start_broker(TLS "verify: true }");
	set_url("tls://localhost");
	expect_run("busctl --bus c bridge --nats $URL --tls-ca ca.pem news", 76, "", "certificate");
	cross_with("--tls-ca ca.pem --tls-cert client.pem --tls-key client.key news");
	expect_text(a, "hello");
	b = open_listener("b", "news");
	for (uint64_t round = 0; round < 4; round++) {
		must_succeed(post_pattern(a, SHMBUS_MESSAGE_MAX, round, PATIENCE));
		must_succeed(post_pattern(b, SHMBUS_MESSAGE_MAX, round + 10, PATIENCE));
		expect_pattern(b, SHMBUS_MESSAGE_MAX, round);
		expect_pattern(a, SHMBUS_MESSAGE_MAX, round + 10);
	}
}

/* It asks its first client for TLS and then says nothing, with the connection open. */
static void hang_in_handshake(void *listener)
{
	static const char greeting[] =
		"INFO {\"proto\":1,\"max_payload\":1024,\"tls_required\":true}\r\n";
	int client = accept(*(int *)listener, NULL, NULL);

	must(client >= 0 && write(client, greeting, strlen(greeting)) > 0);
	must_succeed(shutdown(*(int *)listener, SHUT_RDWR));
	pause();
}

TEST(access, a_tls_handshake_that_hangs_is_given_up)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	g_autofree char *url = NULL;

	must(listener >= 0 && bind(listener, (void *)&address, sizeof(address)) == 0 &&
	     listen(listener, 1) == 0 &&
	     getsockname(listener, (void *)&address, &(socklen_t){ sizeof(address) }) == 0);
	url = g_strdup_printf("tls://127.0.0.1:%u", ntohs(address.sin_port));
	setenv("URL", url, true);
	spawn(hang_in_handshake, &listener);
	close(listener);
	start_standby("a", "news");
	await_contents("a.err", "the TLS handshake timed out; trying again");
}

TEST(access, tls_never_falls_back_to_plain_text)
{
	start_broker("");
	expect_run("busctl bridge --nats tls://127.0.0.1:$PORT news", 76, "", "ecure");
}

TEST(access, a_mistake_is_named)
{
	start_broker("max_payload: 48");
	expect_run("busctl bridge news", 64, "", "--nats URL is missing");
	expect_run("busctl bridge --nats $URL", 64, "", "CHANNEL is missing");
	expect_run("busctl bridge --nats 127.0.0.1:70000 news", 64, "", "from 1 to 65535");
	expect_run("busctl bridge --nats $URL $(printf %0513d 0)", 64, "", "512 bytes");
	expect_run("busctl bridge --nats $URL --subject-prefix 'a.>' news", 64, "", "a prefix is");
	expect_run("busctl bridge --nats $URL --user ada news", 64, "", "go together");
	expect_run("busctl bridge --nats $URL --token-file a --creds b news", 64, "", "choose one");
	expect_run("busctl bridge --nats $URL --token-file gone news", 66, "", "gone");
	expect_run("busctl bridge --nats $URL --creds gone news", 66, "", "gone");
	expect_run("busctl bridge --nats $URL --tls-ca broker.conf news", 65, "", "broker.conf");
	expect_run("busctl bridge --nats $URL news", 76, "", "max_payload");
}

TEST(access, bus_options_reach_the_bridge)
{
	start_broker("");
	start("a", "busctl --bus ./a --bus-mode 640 --label uplink bridge --nats $URL news");
	await_bridging("a", 1);
	expect_output("stat -c %a a; busctl --bus ./a --bus-mode 640 peers --json | jq -r .label",
		      "640\nuplink\n");
}

TEST(access, busctl_needs_neither_the_client_nor_the_bridge)
{
	start_broker("");
	expect_run("ldd " BUILD_DIR "/busctl " BUILD_DIR "/libshmbus.so | grep -c libnats", 1,
		   "0\n", "");
	/* Not in the sandbox, where programs may be forbidden. */
	expect_run("alone=$(mktemp -d " BUILD_DIR "/alone.XXXXXX) && trap 'rm -r $alone' EXIT && "
		   "cp -P " BUILD_DIR "/{busctl,libshmbus*.so*} $alone && "
		   "$alone/busctl bridge --help | grep -c etcd && "
		   "$alone/busctl bridge --nats $URL news",
		   69, "1\n", "libnats-dev");
}
