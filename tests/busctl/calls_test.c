/* serve, call and sql. */
#include "shell.h"
#include "test.h"

SUITE(calls);

static struct child *start_serving(const char *job, const char *command)
{
	g_autofree char *errors = g_strconcat(job, ".err", NULL);
	struct child *server = start(job, command);

	await_contents(errors, "serving\n");
	return server;
}

TEST(calls, a_command_gets_the_request_and_gives_the_reply)
{
	start_serving("upper", "busctl serve upper -- tr a-z A-Z");
	start_serving("echo", "busctl serve --echo echo");
	start_serving("env", "busctl serve env sh -c 'echo \"$SHMBUS_ATTEMPT ${SHMBUS_KEY-none} "
			     "$((SHMBUS_TOKEN > 0))\"'");
	expect_output("busctl call upper hello", "HELLO");
	expect_output("busctl call upper ''", "");
	expect_output("head -c 16M /dev/urandom >in; busctl call echo --timeout 40 <in | cmp - in",
		      "");
	expect_output("busctl call upper --timeout 40 <in | cmp - <(tr a-z A-Z <in)", "");
	expect_output("busctl call env x --key '$(k)'; busctl call env x --order o",
		      "1 $(k) 1\n1 none 1\n");
	expect_output("busctl metrics | grep 'calls_total{name=\"env'",
		      "shmbus_service_calls_total{name=\"env\"} 2\n");
}

TEST(calls, failures_timeouts_and_unknown_outcomes_are_told_apart)
{
	struct child *server = start_serving("sh", "busctl serve sh sh"), *plain, *idempotent;

	expect_run("busctl call sh 'echo why; exit 3'", 70, "", "sh exited with status 3: why");
	expect_output("busctl call sh '[ $SHMBUS_ATTEMPT = 2 ] || exit 75; echo retried'",
		      "retried\n");
	expect_run("busctl call sh yes --timeout 40", 70, "", "16 MiB");
	expect_run("busctl call nobody x --timeout 0.01", 75, "", "nobody serves it");
	expect_run("busctl serve x no-such-program", 69, "", "no-such-program");
	expect_run("busctl serve x", 64, "", "COMMAND or --echo");
	plain = start("plain", "busctl call sh --timeout 40 'echo begun >one; exec sleep 100'");
	idempotent =
		start("idempotent",
		      "busctl call sh --timeout 40 --idempotent 'echo begun >two; exec sleep 100'");
	await_contents("one", "begun");
	await_contents("two", "begun");
	kill_child(server);
	must(await_exit(plain) == 69 && strstr(contents("plain.err"), "outcome unknown"));
	server = start_serving("next", "busctl serve sh echo successor");
	must(await_exit(idempotent) == 0);
	cr_assert_str_eq(contents("idempotent.out"), "successor\n");
	must(kill(server->pid, SIGTERM) == 0 && await_exit(server) == 0);
}

TEST(calls, sql_is_one_transaction_and_prints_as_sqlite3_does)
{
	expect_output(
		"busctl sql a.db 'CREATE TABLE t(v UNIQUE); INSERT INTO t VALUES(1) RETURNING v'",
		"1\n");
	expect_run("busctl sql a.db 'INSERT INTO t VALUES(2); INSERT INTO t VALUES(1)'", 65, "",
		   "UNIQUE constraint failed: t.v");
	expect_output("q=\"SELECT v, NULL, 1.0, 0.1, 1e100, 'é', x'41' FROM t\";"
		      "busctl sql a.db --header \"$q\" >ours;"
		      "sqlite3 -header a.db \"$q\" | diff ours -",
		      "");
	expect_output("busctl sql a.db --json --query \"SELECT ? a, 1 << 60 a, x'ff' b, NULL c\" "
		      "\"it's\"",
		      "{\"a\":\"it's\",\"a:2\":\"1152921504606846976\",\"b_base64\":\"/"
		      "w==\",\"c\":null}\n");
	expect_output("for i in 1 2; do busctl sql a.db --key k 'INSERT INTO t VALUES(7) RETURNING "
		      "rowid'; done;"
		      "busctl sql a.db --lookup k",
		      "2\n2\n2\n");
	expect_output("echo 'INSERT INTO t VALUES(7) RETURNING rowid' | busctl sql a.db --key k",
		      "2\n");
	expect_run("busctl sql a.db --key k 'DELETE FROM t'", 65, "", "different request");
	expect_run("busctl sql a.db --lookup other", 1, "", "has happened");
	expect_run("busctl sql a.db --never-lead --timeout 0.01 'DELETE FROM t'", 75, "",
		   "add --key");
	expect_output("seq 40 | xargs -P 8 -I @ busctl sql a.db --timeout 40 'INSERT INTO t "
		      "VALUES(100 + @)';"
		      "busctl sql a.db 'SELECT count(*) FROM t'",
		      "42\n");
}

TEST(calls, sql_reads_scripts_as_people_write_them)
{
	expect_output("printf '%s\\r\\n' '\xef\xbb\xbf-- a note; with a semicolon' 'CREATE TABLE "
		      "t(v); CREATE TABLE u(v);' ''"
		      " 'CREATE TRIGGER copy AFTER INSERT ON t BEGIN' 'INSERT INTO u "
		      "VALUES(new.v);' 'END;'"
		      " 'begin;' \"INSERT INTO t VALUES('a;\" \"b'); /* ;\" '*/ SAVEPOINT s; "
		      "ROLLBACK TO s;' 'Commit;'"
		      " 'SELECT hex(v) FROM u' >script.sql;"
		      "for i in 1 2; do busctl sql a.db --key setup <script.sql; done",
		      "613B0A62\n613B0A62\n");
	expect_output("sqlite3 a.db '.dump t u' | busctl sql b.db; busctl sql b.db 'SELECT "
		      "count(*) FROM u'",
		      "1\n");
	expect_run("printf '%s\\n' 'DELETE FROM t;' 'BEGIN;' 'DELETE FROM u;' 'oops;' 'COMMIT;' "
		   "'DROP TABLE u;' | busctl sql a.db",
		   65, "", "stopped at line 2");
	expect_run("echo 'BEGIN; DELETE FROM u;' | busctl sql a.db", 65, "", "no COMMIT");
	expect_output("busctl sql a.db 'SELECT count(*) FROM t; SELECT count(*) FROM u'", "0\n1\n");
}

TEST(calls, sql_stays_a_candidate_and_answers_as_its_input_comes)
{
	struct child *leader;

	expect_output("mkfifo in", "");
	leader = start("leader", "busctl sql a.db <>in");
	expect_output("echo 'CREATE TABLE t(v); SELECT 42;' >in", "");
	await_contents("leader.out", "42\n");
	expect_output("busctl sql a.db --never-lead 'SELECT count(*) FROM t'", "0\n");
	kill_child(leader);
	expect_output("busctl sql a.db 'SELECT count(*) FROM t'", "0\n");
}

TEST(calls, deadlines_mean_the_same_in_another_time_namespace)
{
	if (await_exit(start("probe", "unshare --time --monotonic 1000000 --fork true")) != 0)
		cr_skip_test("it needs the privilege to make a time namespace");
	start_serving(
		"ahead",
		"unshare --time --monotonic 1000000 --fork --kill-child busctl serve s --echo");
	expect_output("busctl call s --timeout 40 behind", "behind");
}
