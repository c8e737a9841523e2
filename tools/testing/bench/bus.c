// SPDX-License-Identifier: MIT
/*
 * The talker on D-Bus, with sd-bus: a line is a method call or its return.
 *
 *   bus client|server COUNT SIZE ADDRESS mean|each
 *
 * It takes the cheapest way: no object tree, no credentials, and bytes, not a
 * string that would be checked for UTF-8.
 */

#include <errno.h>
#include <systemd/sd-bus.h>

#include "lines.h"

#define NAME "b.b"

static struct lines lines;
static sd_bus *bus;

static int must(int result)
{
	if (result < 0)
		fail(strerror(-result));
	return result;
}

static void check(sd_bus_message *message, unsigned int n)
{
	const void *text;
	size_t size;

	must(sd_bus_message_read_array(message, 'y', &text, &size));
	message_check(&lines, text, size, n);
}

static void fill(sd_bus_message *message, unsigned int n)
{
	line_number(lines.text, n);
	must(sd_bus_message_append_array(message, 'y', lines.text, lines.size));
}

static void ask(unsigned int n)
{
	sd_bus_message *call, *reply;
	int result;

	/* The first may come before the server has its name. */
	do {
		must(sd_bus_message_new_method_call(bus, &call, NAME, "/", NULL, "A"));
		fill(call, n);
		result = sd_bus_call(bus, call, 0, NULL, &reply);
		sd_bus_message_unref(call);
	} while (result == -EHOSTUNREACH && !n && !usleep(10000));
	must(result);
	check(reply, n);
	sd_bus_message_unref(reply);
}

static int answer(sd_bus_message *call, void *answered, sd_bus_error *error)
{
	unsigned int *n = answered;
	sd_bus_message *reply;

	if (!sd_bus_message_is_method_call(call, NULL, NULL))
		return 0;
	check(call, *n);
	must(sd_bus_message_new_method_return(call, &reply));
	fill(reply, (*n)++);
	must(sd_bus_send(bus, reply, NULL));
	sd_bus_message_unref(reply);
	return 1;
}

static void serve(unsigned int count)
{
	unsigned int answered = 0;

	must(sd_bus_add_filter(bus, NULL, answer, &answered));
	must(sd_bus_request_name(bus, NAME, 0));
	while (answered < count) {
		must(sd_bus_wait(bus, UINT64_MAX));
		must(sd_bus_process(bus, NULL));
	}
	must(sd_bus_flush(bus));
}

int main(int argc, char **argv)
{
	struct talk talk = talk_parse(argc, argv);

	lines = lines_new(-1, -1, "", talk.size);
	must(sd_bus_new(&bus));
	must(sd_bus_set_address(bus, talk.head));
	must(sd_bus_set_bus_client(bus, 1));
	must(sd_bus_negotiate_fds(bus, 0));
	must(sd_bus_start(bus));
	if (talk.is_client)
		time_trips(ask, talk.count, talk.timing);
	else
		serve(WARM_UP + talk.count);
	return 0;
}
