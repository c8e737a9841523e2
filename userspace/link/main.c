// SPDX-License-Identifier: MIT
/* vyoma-link: the app that joins a box to an MQTT broker. vyomad runs it. */

#include <err.h>
#include <linux/vyoma_line.h>
#include <malloc.h>
#include <signal.h>

#include "lib/config/link_settings.h"
#include "link/base/counters.h"
#include "link/base/input.h"
#include "link/base/loop.h"
#include "link/broker/broker.h"
#include "link/lines/lines.h"
#include "link/fleet/fleet.h"
#include "link/session.h"
#include "link/spool/spool.h"
#include "link/status.h"
#include "link/topics/down.h"
#include "link/topics/up.h"

static struct vyoma_link_settings settings;

static void take_line(const char *line, size_t len)
{
	if (VYOMA_STARTS(line, len, VYOMA_LINE_TOPIC))
		up_add(line + strlen(VYOMA_LINE_TOPIC), len - strlen(VYOMA_LINE_TOPIC));
	else if (!lines_read(line, len))
		count_drop("unknown-line", 1);
}

static void spool_closed(void)
{
	struct spool_state spool;

	spool_state(&spool);
	if (spool.cause && spool.records)
		note("lines that the disk has not taken are lost: %s", spool.detail);
	status_write();
	loop_quit();
}

static void broker_stopped(void)
{
	spool_close(spool_closed);
}

static void input_ended(void)
{
	up_stop();
	lines_stop();
	broker_stop(broker_stopped);
}

static void spool_opened(void)
{
	broker_start(&(struct broker_settings){
		.host = settings.host,
		.port = settings.port,
		.tls = settings.tls,
		.ca = settings.ca,
		.cert = settings.cert,
		.key = settings.key,
		.user = settings.user,
		.password_file = settings.password_file,
		.prefix = settings.prefix,
		.box = settings.box,
	});
	up_start();
	down_start(&settings.import);
	lines_start(&settings);
	fleet_start(&settings);
	session_start();
	status_start(settings.run_dir);
	spool_on_behind(input_pause);
	input_deliver(take_line, input_ended);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "vyomad runs this program, for the [link] of boot.toml");
	if (vyoma_link_settings_parse(&settings, argv[1]))
		errx(2, "%s", vyoma_error());
	/* The threads are short-lived, and would each keep memory of their own. */
	mallopt(M_ARENA_MAX, 1);
	signal(SIGXFSZ, SIG_IGN);
	input_start();
	spool_open(settings.spool_dir, settings.spool, spool_opened);
	loop_run();
	return 0;
}
