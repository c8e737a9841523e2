// SPDX-License-Identifier: MIT
/*
 * The talker on Zenoh, with zenoh-c: two peers on a Unix socket, with no router and no scouting.
 *
 *   zenoh client|server COUNT SIZE SOCKET mean|each|marks
 *
 * The client blocks until its answer has come. The instructions of a round trip:
 *
 *   152,000  UDP on loopback
 *   129,000  TCP on loopback
 *   146,000  a Unix socket, with the usual transport, and express messages that wait for no batch
 *   124,000  a Unix socket, with the low-latency transport that the first two also had, as here
 *
 * Shared memory is off: a line in it would still be announced by a message on the socket.
 */

#include <semaphore.h>
#include <zenoh.h>

#include "lines.h"

#define CONFIG                                                                       \
	"{ mode: 'peer', listen: { endpoints: [%s] }, connect: { endpoints: [%s] }," \
	"  scouting: { multicast: { enabled: false }, gossip: { enabled: false } }," \
	"  transport: { unicast: { lowlatency: true, qos: { enabled: false } },"     \
	"               shared_memory: { enabled: false } } }"

static struct talk talk;
static struct lines lines;
static z_owned_session_t session;
static z_owned_publisher_t publisher;
static sem_t arrived;

static void check(z_result_t result, const char *why)
{
	if (result != Z_OK)
		fail(why);
}

static void put(unsigned int n)
{
	z_owned_bytes_t payload;

	line_number(lines.text, n);
	check(z_bytes_copy_from_buf(&payload, (uint8_t *)lines.text, lines.size), "out of memory");
	check(z_publisher_put(z_loan(publisher), z_move(payload), NULL), "Zenoh cannot put");
}

/* Runs in Zenoh's receiving thread. The server answers there, which spares it a wake-up. */
static void on_sample(z_loaned_sample_t *sample, void *context)
{
	static unsigned int n;
	z_view_slice_t text;

	check(z_bytes_get_contiguous_view(z_sample_payload(sample), &text), "a line is in pieces");
	message_check(&lines, z_slice_data(z_loan(text)), z_slice_len(z_loan(text)), n);
	if (!talk.is_client)
		put(n);
	n++;
	if (talk.is_client || n == WARM_UP + talk.count)
		sem_post(&arrived);
}

static void ask(unsigned int n)
{
	put(n);
	sem_wait(&arrived);
}

static void open_session(void)
{
	char endpoint[128], text[1024];
	z_owned_config_t config;

	snprintf(endpoint, sizeof(endpoint), "'unixsock-stream/%s'", talk.head);
	snprintf(text, sizeof(text), CONFIG, talk.is_client ? "" : endpoint,
		 talk.is_client ? endpoint : "");
	/* A peer that finds nobody tries again only after a second. */
	while (talk.is_client && access(talk.head, F_OK))
		usleep(10000);
	check(zc_config_from_str(&config, text), "Zenoh refuses the configuration");
	check(z_open(&session, z_move(config), NULL), "Zenoh cannot open a session");
}

static void declare(void)
{
	z_matching_status_t status = {};
	z_publisher_options_t options;
	z_owned_closure_sample_t closure;
	z_view_keyexpr_t ours, theirs;

	z_view_keyexpr_from_str(&ours, talk.is_client ? "a" : "b");
	z_view_keyexpr_from_str(&theirs, talk.is_client ? "b" : "a");
	z_publisher_options_default(&options);
	options.is_express = true;
	options.congestion_control = Z_CONGESTION_CONTROL_BLOCK;
	check(z_declare_publisher(z_loan(session), &publisher, z_loan(theirs), &options),
	      "Zenoh cannot declare a publisher");
	z_closure_sample(&closure, on_sample, NULL, NULL);
	check(z_declare_background_subscriber(z_loan(session), z_loan(ours), z_move(closure), NULL),
	      "Zenoh cannot declare a subscriber");
	while (talk.is_client && !status.matching) {
		usleep(10000);
		check(z_publisher_get_matching_status(z_loan(publisher), &status),
		      "Zenoh cannot tell who subscribes");
	}
}

int main(int argc, char **argv)
{
	talk = talk_parse(argc, argv);
	lines = lines_new(-1, -1, "", talk.size);
	sem_init(&arrived, 0, 0);
	open_session();
	declare();
	if (talk.is_client)
		time_trips(ask, talk.count, talk.timing);
	else
		sem_wait(&arrived);
	z_drop(z_move(session));
	return 0;
}
