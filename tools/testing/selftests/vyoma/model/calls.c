// SPDX-License-Identifier: MIT
/* A call, from its line to its one outcome. */

#include <linux/vyoma_text.h>

#include "model.h"

static struct call **calls;
static size_t call_count;

struct call *call_new(struct instance *caller, const char *tag)
{
	struct call *call = malloc(sizeof(*call));

	*call = (struct call){ tag, caller };
	calls = reallocarray(calls, call_count + 1, sizeof(struct call *));
	CHECK(calls);
	calls[call_count++] = call;
	return call;
}

static void begin(struct call *call)
{
	call->caller->name->usage.calls_made++;
	call->caller->lineage->open_calls++;
	call->caller->lineage->unread_calls++;
}

static void end(struct call *call)
{
	CHECK(!call->over);
	call->over = true;
	call->reader = NULL;
	call->caller->lineage->open_calls--;
}

static void fail(struct call *call, const char *reason)
{
	struct instance *to = addressee(call->caller);

	end(call);
	call->caller->name->usage.calls_failed++;
	if (to)
		push(&to->failures, (struct line){ OWN, .call = call,
						   .text = text_of(VYOMA_LINE_FAILED "%s:%s\n",
								   call->tag, reason) });
}

void call_refuse(struct line line, enum vyoma_drop reason)
{
	begin(line.call);
	drop(&line, reason);
	fail(line.call, vyoma_drop_word(reason));
}

void call_send(struct line line)
{
	if (!line.to) {
		call_refuse(line, VYOMA_DROP_DENIED);
	} else if (!keeps_lines(line.to->holder)) {
		call_refuse(line, VYOMA_DROP_NOT_RUNNING);
	} else {
		begin(line.call);
		push(&line.to->holder->inbox, line);
	}
}

/* An old version can still answer what it has passed to its heir. */
void call_answer(struct line line)
{
	struct call *call = line.call;
	struct instance *to = addressee(call->caller);
	bool may = call->reader == line.from ||
		   (call->passed && call->reader == addressee(line.from));

	if (!call->reader || !may || (line.to && line.to != call->caller->name)) {
		drop(&line, VYOMA_DROP_LATE);
		return;
	}
	line.from->name->usage.calls_answered++;
	line.kind = ANSWER;
	end(call);
	if (to) {
		push(&to->inbox, line);
	} else {
		drop(&line, VYOMA_DROP_NOT_RUNNING);
		call->caller->name->usage.calls_failed++;
	}
}

/* It has just been sent, so if it is unread it is last in its inbox. */
void call_expire(struct call *call)
{
	for (struct name *name = names; name < names + NAMES; name++) {
		struct line *line = TAILQ_LAST(&name->holder->inbox, queue);

		if (line && line->call == call) {
			TAILQ_REMOVE(&name->holder->inbox, line, node);
			drop(line, VYOMA_DROP_TIMEOUT);
			tally.withdrawn++;
		}
	}
	if (!call->over)
		fail(call, vyoma_drop_word(VYOMA_DROP_TIMEOUT));
}

/* A call or an answer of which not a byte was read. An answer goes so only with its caller. */
void call_drop_unread(const struct line *line)
{
	if (line->kind == CALL)
		fail(line->call, vyoma_drop_word(VYOMA_DROP_UNREAD));
	else
		line->call->caller->name->usage.calls_failed++;
}

bool is_orphan(const struct call *call)
{
	return call && call->reader && call->caller->dead && !addressee(call->caller);
}

unsigned int orphans_of(const struct name *name)
{
	unsigned int count = 0;

	for (size_t i = 0; i < call_count; i++)
		count += is_orphan(calls[i]) && calls[i]->caller->name == name;
	return count;
}

void calls_pass(struct instance *app, struct instance *heir)
{
	for (size_t i = 0; i < call_count; i++) {
		struct call *call = calls[i];

		if (call->reader != app)
			continue;
		if (!heir) {
			fail(call, VYOMA_FAILED_DIED);
			continue;
		}
		call->reader = heir;
		call->passed = true;
		tally.passed_calls++;
		if (call == app->answering) {
			heir->answering = call;
			heir->asker = call->caller;
		}
	}
}
