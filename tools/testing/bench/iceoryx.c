// SPDX-License-Identifier: MIT
/*
 * The talker on iceoryx, with its C binding: a line is a chunk of shared memory.
 *
 *   iceoryx client|server COUNT SIZE UNUSED mean|each|marks [plain|spin]
 *
 * It blocks in a wait set, or with "spin" polls its queue and makes no system call at all.
 * Each side has a publisher and a subscriber. A round trip that blocks takes 36,400 instructions.
 * It takes 37,600 if it looks at the queue before it waits, or waits for a state, not an event.
 */

#include <iceoryx_binding_c/log.h>
#include <iceoryx_binding_c/publisher.h>
#include <iceoryx_binding_c/runtime.h>
#include <iceoryx_binding_c/subscriber.h>
#include <iceoryx_binding_c/wait_set.h>

#include "lines.h"

static struct lines lines;
static iox_pub_t publisher;
static iox_sub_t subscriber;
static iox_ws_t wait_set; /* NULL if it spins */

static void send_chunk(unsigned int n)
{
	void *chunk;

	if (iox_pub_loan_chunk(publisher, &chunk, lines.size) != AllocationResult_SUCCESS)
		fail("iceoryx has no chunk to lend");
	line_number(lines.text, n);
	memcpy(chunk, lines.text, lines.size);
	iox_pub_publish_chunk(publisher, chunk);
}

static void receive_chunk(unsigned int n)
{
	enum iox_ChunkReceiveResult result;
	iox_notification_info_t notification;
	const void *chunk;
	uint64_t missed;

	do {
		if (wait_set)
			iox_ws_wait(wait_set, &notification, 1, &missed);
		result = iox_sub_take_chunk(subscriber, &chunk);
	} while (result == ChunkReceiveResult_NO_CHUNK_AVAILABLE);
	if (result != ChunkReceiveResult_SUCCESS)
		fail("iceoryx cannot take a chunk");
	line_check(chunk, lines.size, n);
	iox_sub_release_chunk(subscriber, chunk);
}

static void ask(unsigned int n)
{
	send_chunk(n);
	receive_chunk(n);
}

static void connect_to_other(const struct talk *talk)
{
	static iox_pub_storage_t publisher_storage;
	static iox_sub_storage_t subscriber_storage;
	static iox_ws_storage_t wait_set_storage;
	const char *other = talk->is_client ? "server" : "client";
	iox_sub_options_t options;

	iox_set_loglevel(Iceoryx_LogLevel_Error);
	iox_runtime_init(talk->role);
	iox_sub_options_init(&options);
	options.subscribeOnCreate = false;
	subscriber = iox_sub_init(&subscriber_storage, "bench", "to", talk->role, &options);
	if (strcmp(talk->style, "spin") != 0) {
		wait_set = iox_ws_init(&wait_set_storage);
		if (iox_ws_attach_subscriber_event(wait_set, subscriber,
						   SubscriberEvent_DATA_RECEIVED, 0,
						   NULL) != WaitSetResult_SUCCESS)
			fail("iceoryx cannot attach to a wait set");
	}
	publisher = iox_pub_init(&publisher_storage, "bench", "to", other, NULL);
	/* Only now, since a wait set misses what came before it. */
	iox_sub_subscribe(subscriber);
	while (!iox_pub_has_subscribers(publisher))
		usleep(10000);
}

int main(int argc, char **argv)
{
	struct talk talk = talk_parse(argc, argv);

	lines = lines_new(-1, -1, "", talk.size);
	connect_to_other(&talk);
	if (talk.is_client)
		time_trips(ask, talk.count, talk.timing);
	for (unsigned int n = 0; !talk.is_client && n < WARM_UP + talk.count; n++) {
		receive_chunk(n);
		send_chunk(n);
	}
	return 0;
}
