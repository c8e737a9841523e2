// SPDX-License-Identifier: MIT
/*
 * start --wait. The daemon only starts the job. Its end comes from a watch in the kernel, which
 * is set beforehand and queues each start and death in order. So it is heard however soon the job
 * ends, whatever a restart does next, and whether or not the daemon still runs.
 */

#include <poll.h>
#include <signal.h>

#include "ctl/commands/job.h"
#include "ctl/view/logfile.h"
#include "ctl/view/print.h"
#include "lib/client/command.h"
#include "lib/client/endpoint.h"

/* As in timeout(1), apart from the statuses that jobs commonly have. */
#define EXIT_TIMED_OUT 124
#define EXIT_NOT_RUN 125

/* As long as the daemon itself waits for a runner to finish a log. */
#define NOTE_MS 10000

struct job {
	struct vyoma_name name;
	int64_t deadline;
	FILE *watch;
	char news[512]; /* the watch's last line */
	struct logfile log; /* from where this run begins */
};

/* Reads on to a line of the watch that begins with @prefix. Returns false at the deadline. */
static bool hear(struct job *job, const char *prefix, int64_t deadline)
{
	struct pollfd poller = { .fd = fileno(job->watch), .events = POLLIN };

	do {
		if (!TEMP_FAILURE_RETRY(poll(&poller, 1, vyoma_ms_until(deadline))))
			return false;
		if (!fgets(job->news, sizeof(job->news), job->watch))
			err(EXIT_NOT_RUN, "cannot watch %s", job->name.text);
	} while (strncmp(job->news, prefix, strlen(prefix)) != 0);
	job->news[strcspn(job->news, "\n")] = '\0';
	return true;
}

static void watch(struct job *job)
{
	__cleanup(freep) char *line = vyoma_format("@supervisor: watch %s\n", job->name.text);
	int endpoint = vyoma_endpoint_open_tool();

	if (endpoint < 0 || vyoma_write_all(endpoint, line, strlen(line)))
		errx(EXIT_NOT_RUN, "%s", vyoma_error());
	job->watch = vyoma_need(fdopen(endpoint, "r"));
	/* poll() would not see a line that stdio had read ahead. */
	setvbuf(job->watch, NULL, _IONBF, 0);
	/* The first line is the present state, and so is of an earlier run. */
	hear(job, "", 0);
}

/* Returns what the daemon's description of the job has at @key, or "" if it does not answer. */
static const char *daemon_says(const struct job *job, const char *key)
{
	struct vyoma_cmd cmd = { .op = VYOMA_OP_DESCRIBE, .name = job->name };
	static json_t *unit;

	json_decref(unit);
	json_ask(&unit, &cmd, vyoma_deadline(DAEMON_PATIENCE_MS));
	return text_of(unit, key) ?: "";
}

/*
 * Waits until the log has the daemon's @note, which follows the run's last output. With no daemon,
 * or a disk that has failed, that never comes. It prints the last lines if asked to @show them.
 */
static void finish_log(struct job *job, const char *note, bool show)
{
	int64_t deadline =
		vyoma_deadline(*daemon_says(job, "state") ? NOTE_MS : DAEMON_PATIENCE_MS);
	char *last[LAST_WORDS] = {};
	size_t count = 0;

	for (;;) {
		const char *text;

		logfile_advance(&job->log);
		if (!job->log.has_line) {
			if (!vyoma_ms_until(deadline))
				break;
			usleep(5000);
			continue;
		}
		text = job->log.line + VYOMA_LOG_TIME_LEN + 1;
		if (!strncmp(text, note, strlen(note)))
			break;
		free(last[count % LAST_WORDS]);
		last[count++ % LAST_WORDS] = vyoma_need(strdup(text));
	}
	for (size_t i = count; i < count + LAST_WORDS; i++) {
		if (show && last[i % LAST_WORDS])
			fprintf(stderr, "  %s\n", last[i % LAST_WORDS]);
		free(last[i % LAST_WORDS]);
	}
}

/*
 * For a start that has no answer: the daemon has died, the code is slow to compile, or a signal
 * has ended the wait.
 */
static bool starts_after_all(struct job *job)
{
	bool starting;

	do {
		int64_t soon = vyoma_deadline(DAEMON_PATIENCE_MS);

		starting = !strcmp(daemon_says(job, "state"), "starting");
		if (hear(job, VYOMA_LINE_SYSTEM "up:", soon < job->deadline ? soon : job->deadline))
			return true;
	} while (starting && vyoma_ms_until(job->deadline));
	return false;
}

/* Returns 0 once the watch has said that the job runs, or else the status to exit with. */
static int start(struct job *job, struct vyoma_cmd cmd)
{
	static struct vyoma_reply reply;
	__cleanup(freep) char *cause = NULL;
	const char *name = job->name.text;
	int error;

	cmd.op = VYOMA_OP_SPAWN;
	cmd.name = job->name;
	error = vyoma_ask(&cmd, &reply, job->deadline);
	if (!error && hear(job, VYOMA_LINE_SYSTEM "up:", job->deadline))
		return 0;
	cause = error ? vyoma_need(strdup(vyoma_error())) : NULL;
	if (!cause || error == -ETIMEDOUT || error == -EINTR || strstr(cause, VYOMA_DAEMON_DIED) ||
	    strstr(cause, " is not ready after ")) {
		if (starts_after_all(job))
			return 0;
		warnx("%s has not started, but may yet: %s", name, cause ?: "the time is up");
		return vyoma_ms_until(job->deadline) ? EXIT_NOT_RUN : EXIT_TIMED_OUT;
	}
	if (strstr(cause, " is running already"))
		errx(EXIT_NOT_RUN,
		     "%s is running already: try again after 'vyomactl wait %s --gone'", name,
		     name);
	warnx("%s", cause);
	if (strstr(cause, " could not be started"))
		finish_log(job, VYOMA_LOG_OWN " did not start: ", true);
	return EXIT_NOT_RUN;
}

/* The status that a shell would report for the death that reads as @how. */
static int status_of(const struct job *job, const char *how)
{
	static const char exited[] = "how=exited status=", killed[] = "how=killed signal=";
	__cleanup(closep) int endpoint = -1;
	struct vyoma_status status;

	if (!strncmp(how, exited, strlen(exited)))
		return (int)strtol(how + strlen(exited), NULL, 10);
	if (!strncmp(how, killed, strlen(killed)))
		return 128 + (int)strtol(how + strlen(killed), NULL, 10);
	if (strncmp(how, "how=fault", strlen("how=fault")) != 0)
		return 128 + SIGKILL;
	/* A watch is told the address of a trap alone. vyoma-run has this status for one too. */
	if (strstr(how, " addr="))
		return 128 + SIGABRT;
	/* Only the name's record has a fault's signal, unless a later death has replaced it. */
	endpoint = vyoma_endpoint_open();
	if (!vyoma_endpoint_status(endpoint, job->name.text, &status) &&
	    status.death.how == VYOMA_HOW_FAULT && status.death.signal)
		return 128 + status.death.signal;
	return 128 + SIGSEGV;
}

int run_job(const struct request *req)
{
	static struct job job;
	const char *name = job.name.text, *how;
	int status;

	job.name = name_arg(req, 0);
	job.deadline = req->deadline;
	job.log = logfile_of(name);
	logfile_seek_end(&job.log);
	watch(&job);
	status = start(&job, req->launch);
	if (status)
		return status;
	if (!hear(&job, VYOMA_LINE_SYSTEM "down:", job.deadline))
		errx(EXIT_TIMED_OUT,
		     "%s has not ended in time, and runs on: 'vyomactl stop %s' ends it", name,
		     name);
	how = strchr(job.news, ' ') + 1;
	status = status_of(&job, how);
	if (status)
		warnx("%s failed: %s", name, how);
	finish_log(&job, VYOMA_LOG_OWN " ended: ", status);
	if (status && !strcmp(daemon_says(&job, "restart"), "on-failure"))
		warnx("vyomad restarts %s after a failure: for one try, put restart = \"never\" in its row",
		      name);
	return status;
}
