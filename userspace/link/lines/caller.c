// SPDX-License-Identifier: MIT
/*
 * A call is kept in memory alone, and only until its deadline. Its first copy binds it to one run of
 * the other link, which remembers it until that deadline, and to a time on that link's clock. Every
 * further copy says the same, so the call runs at most once, and never starts late.
 */

#include <linux/vyoma_text.h>
#include <time.h>

#include "link/base/counters.h"
#include "link/lines/caller.h"
#include "link/lines/module.h"

#define CALL_BYTES_MAX (16 << 20)

static size_t call_bytes;

static void fail(const struct vyoma_name *caller, uint64_t id, enum vyoma_drop reason)
{
	const char *word = vyoma_drop_word(reason);

	count_drop(word, 1);
	module_fail(caller, id, word, strlen(word));
}

void call_refuse(const struct vyoma_outbound *outbound)
{
	fail(&outbound->from, outbound->id, VYOMA_DROP_TOO_MANY);
}

/* The loop's clock was read first, so this errs on the early side. */
static int64_t on_loop_clock(uint64_t monotonic_ms)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return loop_now() + (int64_t)monotonic_ms - now.tv_sec * INT64_C(1000) -
	       now.tv_nsec / 1000000 - 1;
}

struct call *call_new(struct peer *peer, const struct vyoma_outbound *outbound,
		      const struct vyoma_name *to)
{
	char run[VYOMA_BOXMSG_RUN_MAX];
	size_t run_len = vyoma_boxmsg_put_run(run, VYOMA_LINK_CALL, &outbound->from, to);
	size_t len = run_len + outbound->len + 2;
	struct call *call;

	if (call_bytes + sizeof(*call) + len > CALL_BYTES_MAX) {
		call_refuse(outbound);
		return NULL;
	}
	call_bytes += sizeof(*call) + len;
	call = vyoma_need(malloc(sizeof(*call) + len));
	*call = (struct call){ .id = ++peer->last_call,
			       .peer = peer,
			       .caller = outbound->from,
			       .local_id = outbound->id,
			       .deadline = on_loop_clock(outbound->until_ms),
			       .len = len };
	vyoma_boxmsg_put_line(mempcpy(call->body, run, run_len), outbound->text, outbound->len);
	table_add(&peer->calls, call);
	TAILQ_INSERT_TAIL(&peer->calls_in_order, call, in_order);
	count("calls-out", 1);
	return call;
}

void call_free(struct call *call)
{
	table_remove(&call->peer->calls, call);
	TAILQ_REMOVE(&call->peer->calls_in_order, call, in_order);
	call_bytes -= sizeof(*call) + call->len;
	free(call);
}

int call_send(struct call *call, struct vyoma_boxmsg *message)
{
	struct peer *peer = call->peer;
	int err;

	if (!call->session && !peer_deadline(peer, call->deadline, &call->until))
		return -EAGAIN;
	/* The link that may have run it has gone, and can tell us nothing. So it times out. */
	if (call->session && call->session != peer->session)
		return 0;
	message->kind = VYOMA_BOXMSG_CALL;
	message->for_session = peer->session;
	message->id = call->id;
	message->copy = call->copies + 1;
	message->floor = TAILQ_FIRST(&peer->calls_in_order)->id;
	message->until = call->until;
	message->body = call->body;
	message->len = call->len;
	err = post(peer->box, message);
	if (err == -EMSGSIZE)
		fail(&call->caller, call->local_id, VYOMA_DROP_TOO_LONG);
	if (err)
		return err;
	call->copies++;
	if (!call->session)
		call->first_copy = call->copies;
	call->session = peer->session;
	return 0;
}

struct call *call_find(struct peer *peer, const struct vyoma_boxmsg *outcome)
{
	uint64_t id = outcome->id;

	return outcome->for_session == post_session() ? table_find(&peer->calls, &id) : NULL;
}

void call_conclude(const struct call *call, const struct vyoma_boxmsg *outcome)
{
	if (outcome->kind == VYOMA_BOXMSG_ANSWER)
		module_answer(&call->caller, call->local_id, outcome->body, outcome->len);
	/* The other box's deadline is a little early. The module keeps to the real one. */
	else if (!VYOMA_IS(outcome->body, outcome->len, "timeout"))
		module_fail(&call->caller, call->local_id, outcome->body, outcome->len);
}

bool call_was_turned_away(struct call *call, const struct vyoma_boxmsg *stale)
{
	if (!call->session || stale->copy != call->first_copy || stale->copy != call->copies)
		return false;
	call->session = 0;
	return true;
}
