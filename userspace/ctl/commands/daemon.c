// SPDX-License-Identifier: MIT
/* What goes over the command channel. */

#include <sodium.h>

#include "ctl/commands/daemon.h"
#include "ctl/commands/job.h"
#include "ctl/view/logfile.h"
#include "ctl/view/print.h"
#include "ctl/view/request.h"
#include "lib/base/text.h"
#include "lib/client/command.h"

static struct vyoma_reply reply;

static int ask_about(const struct request *req, enum vyoma_op op)
{
	struct vyoma_cmd cmd = req->launch;

	cmd.op = op;
	if (req->arg_count)
		cmd.name = name_arg(req, 0);
	return vyoma_ask(&cmd, &reply, req->deadline);
}

static int launch(const struct request *req, enum vyoma_op op)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings lines = {};
	int error = ask_about(req, op);

	if (!error)
		return 0;
	warnx("%s", vyoma_error());
	if (error == -EREMOTEIO && !strstr(vyoma_error(), " is running"))
		logfile_tail(name_arg(req, 0).text, LAST_WORDS, &lines);
	for (size_t i = 0; i < lines.count; i++)
		fprintf(stderr, "  %s\n", lines.items[i]);
	return EXIT_FAILURE;
}

int ctl_start(const struct request *req)
{
	return req->options & OPT_WAIT ? run_job(req) : launch(req, VYOMA_OP_START_READY);
}

int ctl_restart(const struct request *req)
{
	return launch(req, VYOMA_OP_RESTART_READY);
}

int ctl_stop(const struct request *req)
{
	return must(ask_about(req, VYOMA_OP_STOP));
}

int ctl_reload(const struct request *req)
{
	return must(ask_about(req, VYOMA_OP_RELOAD));
}

int ctl_shutdown(const struct request *req)
{
	must(ask_about(req, VYOMA_OP_SHUTDOWN));
	/* It reads no more, so this fails once it has gone, and the next vyomad can start. */
	ask_about(req, VYOMA_OP_MANAGED);
	return 0;
}

/* The kernel has no word of a daemon to come, so this asks again until there is one. */
int wait_for_daemon(const struct request *req)
{
	const struct vyoma_cmd cmd = { .op = VYOMA_OP_BOOTED };
	bool gone = req->options & OPT_GONE;
	int error;

	while (error = vyoma_ask(&cmd, &reply, req->deadline), gone ? error != -ENOTCONN : error) {
		if (error && error != -ENOTCONN && error != -EREMOTEIO)
			must(error);
		if (!vyoma_ms_until(req->deadline))
			errx(EXIT_FAILURE, "%s", error ? vyoma_error() : "vyomad is still running");
		usleep(20000);
	}
	return 0;
}

int ctl_managed(const struct request *req)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};

	must(vyoma_ask_list(VYOMA_OP_MANAGED, &names, req->deadline));
	if (req->options & OPT_JSON)
		json_print(json_strings(&names));
	else
		table_print(&names);
	return 0;
}

int ctl_why(const struct request *req)
{
	__cleanup(freep) char *shown = NULL;
	int error = ask_about(req, VYOMA_OP_WHY);

	if (error == -ENOENT)
		errx(EXIT_FAILURE, "no reason is recorded for %s: add why = \"...\" to its row",
		     name_arg(req, 0).text);
	must(error);
	shown = vyoma_escape((char *)reply.body.data, reply.body.size);
	if (req->options & OPT_JSON)
		json_print(json_pack("{s:o}", "why",
				     json_text((char *)reply.body.data, reply.body.size)));
	else
		puts(shown);
	return 0;
}

/* The reply is the result, whatever its verdict; the status says whether that is OK. */
int ctl_raw(const struct request *req)
{
	__cleanup(freep) char *hex = text_args(req, 0);
	__cleanup(freep) unsigned char *bytes = vyoma_need(malloc(strlen(hex) + 1));
	size_t len;
	int got;

	if (sodium_hex2bin(bytes, strlen(hex), hex, strlen(hex), " :\t\n", &len, NULL))
		errx(EXIT_USAGE, "raw takes pairs of hex digits, as in 'vyomactl raw 014d'");
	got = must(vyoma_command(bytes, len, reply.bytes, VYOMA_REPLY_MAX,
				 vyoma_ms_until(req->deadline)));
	free(hex);
	hex = vyoma_need(malloc(2 * got + 1));
	puts(sodium_bin2hex(hex, 2 * got + 1, reply.bytes, got));
	return reply.bytes[0] == VYOMA_REPLY_OK ? 0 : EXIT_FAILURE;
}
