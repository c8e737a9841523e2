// SPDX-License-Identifier: MIT
/*
 * A call is remembered until its box says that it is over, or until its deadline, after which every
 * copy is stale. A copy that comes before then gets the same outcome again, and does not run.
 */

#include <linux/vyoma_text.h>
#include <sys/queue.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/lines/callee.h"
#include "link/lines/module.h"
#include "link/lines/table.h"

#define CALLERS_MAX 8192
#define RECORDS_MAX 65536
#define RECORDS_PER_BOX 8192
#define KEPT_BYTES_MAX (4 << 20)

/* The module lets the link have 1,024 calls under way. No one box gets them all. */
#define RUNNING_PER_BOX (VYOMA_CALLS_MAX / 2)

/* Records outlive their deadlines by about this, so that one wake-up does for many. */
#define SWEEP_MS 1000

struct record {
	uint64_t tag; /* for the module */
	uint64_t id; /* the caller's */
	TAILQ_ENTRY(record) link;
	struct caller *caller;
	int64_t until;
	bool running;
	enum vyoma_boxmsg_kind kind; /* of the outcome, if that is kept */
	char *outcome;
	size_t len;
};

struct caller {
	char box[BOX_SIZE];
	uint64_t session, last_session;
	uint64_t floor;
	uint64_t
		refused; /* a call up to this one that has no record may have been told "too-many" */
	struct table by_id; /* of &record->id */
	TAILQ_HEAD(, record) records;
	unsigned int running;
	int64_t until; /* the latest of all its deadlines */
	struct timer sweep;
};

static struct table callers = { by_name }, by_tag = { by_number };
static size_t kept_bytes;

static struct record *find_record(const struct caller *caller, uint64_t id)
{
	char *found = table_find(&caller->by_id, &id);

	return found ? (struct record *)(found - offsetof(struct record, id)) : NULL;
}

static void forget(struct record *record)
{
	struct caller *caller = record->caller;

	table_remove(&by_tag, record);
	table_remove(&caller->by_id, &record->id);
	TAILQ_REMOVE(&caller->records, record, link);
	caller->running -= record->running;
	kept_bytes -= record->len;
	free(record->outcome);
	free(record);
}

static void sweep(void *data)
{
	struct caller *caller = data;
	int64_t soonest = caller->until;
	struct record *record, *next;

	for (record = TAILQ_FIRST(&caller->records); record; record = next) {
		next = TAILQ_NEXT(record, link);
		if (record->until + SWEEP_MS <= loop_now())
			forget(record);
		else if (record->until < soonest)
			soonest = record->until;
	}
	if (caller->until + SWEEP_MS > loop_now()) {
		timer_set(&caller->sweep, soonest + 2 * SWEEP_MS);
		return;
	}
	table_remove(&callers, caller);
	free(caller);
}

static int tell(const char *box, uint64_t session, uint64_t id, enum vyoma_boxmsg_kind kind,
		const char *text, size_t len)
{
	struct vyoma_boxmsg message = {
		.kind = kind, .for_session = session, .id = id, .body = text, .len = len
	};

	return post(box, &message);
}

static void conclude(struct record *record, enum vyoma_boxmsg_kind kind, const char *text,
		     size_t len)
{
	struct caller *caller = record->caller;

	if (tell(caller->box, caller->session, record->id, kind, text, len) == -EMSGSIZE) {
		kind = VYOMA_BOXMSG_FAILED;
		text = vyoma_drop_word(VYOMA_DROP_TOO_LONG);
		len = strlen(text);
		count_drop(text, 1);
		tell(caller->box, caller->session, record->id, kind, text, len);
	}
	caller->running -= record->running;
	record->running = false;
	if (record->outcome || kept_bytes + len > KEPT_BYTES_MAX)
		return;
	record->kind = kind;
	record->outcome = memcpy(vyoma_need(malloc(len + 1)), text, len);
	record->len = len;
	kept_bytes += len;
}

void callee_fail(uint64_t tag, const char *reason)
{
	struct record *record = table_find(&by_tag, &tag);

	count_drop(reason, 1);
	if (record)
		conclude(record, VYOMA_BOXMSG_FAILED, reason, strlen(reason));
}

/* Forgets the calls that @call shows to be over. Returns false if it is itself one of them. */
static bool settle(struct caller *caller, const struct vyoma_boxmsg *call)
{
	struct record *record;

	if (call->session == caller->last_session && call->session != caller->session)
		return false;
	if (call->session != caller->session) {
		while ((record = TAILQ_FIRST(&caller->records)))
			forget(record);
		caller->last_session = caller->session;
		caller->session = call->session;
		caller->floor = caller->refused = 0;
	}
	if (call->floor > caller->floor)
		caller->floor = call->floor;
	while ((record = TAILQ_FIRST(&caller->records)) && record->id < caller->floor)
		forget(record);
	return call->id >= caller->floor;
}

bool callee_is_new(const char *box, const struct vyoma_boxmsg *call)
{
	struct caller *caller = table_find(&callers, box);
	uint64_t now = loop_now();
	struct record *record;

	if (caller && !settle(caller, call))
		return false;
	record = caller ? find_record(caller, call->id) : NULL;
	if (record && record->outcome)
		tell(box, call->session, call->id, record->kind, record->outcome, record->len);
	if (record)
		return false;
	if (call->for_session == post_session() && call->until > now &&
	    call->until - now <= UINT32_MAX)
		return true;
	post(box, &(struct vyoma_boxmsg){ .kind = VYOMA_BOXMSG_STALE,
					  .for_session = call->session,
					  .id = call->id,
					  .copy = call->copy });
	return false;
}

static struct caller *get_caller(const char *box, const struct vyoma_boxmsg *call)
{
	struct caller *caller = table_find(&callers, box);

	if (caller || callers.count == CALLERS_MAX)
		return caller;
	caller = vyoma_need(calloc(1, sizeof(*caller)));
	snprintf(caller->box, sizeof(caller->box), "%s", box);
	caller->session = call->session;
	caller->floor = call->floor;
	caller->by_id.compare = by_number;
	TAILQ_INIT(&caller->records);
	caller->sweep = (struct timer){ .fire = sweep, .data = caller };
	table_add(&callers, caller);
	return caller;
}

/*
 * The link's last run may have left outcomes in its inbox. No tag of this run is like theirs, since
 * a link takes more than a nanosecond over a call.
 */
static uint64_t new_tag(void)
{
	static uint64_t last;

	last = last ? last + 1 : (uint64_t)loop_now() * 1000000;
	return last;
}

uint64_t callee_accept(const char *box, const struct vyoma_boxmsg *call)
{
	const char *too_many = vyoma_drop_word(VYOMA_DROP_TOO_MANY);
	struct caller *caller = get_caller(box, call);
	struct record *record;

	/* With nothing to remember a refusal by, a later copy could run. So the call times out. */
	if (!caller) {
		count_drop(too_many, 1);
		return 0;
	}
	if ((int64_t)call->until > caller->until)
		caller->until = (int64_t)call->until;
	timer_by(&caller->sweep, (int64_t)call->until + 2 * SWEEP_MS);
	if (call->id <= caller->refused || caller->by_id.count == RECORDS_PER_BOX ||
	    by_tag.count == RECORDS_MAX) {
		caller->refused = call->id > caller->refused ? call->id : caller->refused;
		count_drop(too_many, 1);
		tell(box, call->session, call->id, VYOMA_BOXMSG_FAILED, too_many, strlen(too_many));
		return 0;
	}
	record = vyoma_need(malloc(sizeof(*record)));
	*record = (struct record){
		.tag = new_tag(), .id = call->id, .caller = caller, .until = (int64_t)call->until
	};
	table_add(&by_tag, record);
	table_add(&caller->by_id, &record->id);
	TAILQ_INSERT_TAIL(&caller->records, record, link);
	return record->tag;
}

/* Returns the reason why the call cannot be handed in, or 0. */
static enum vyoma_drop prepare(struct vyoma_inbound *inbound, const struct record *record,
			       const struct vyoma_boxmsg_line *line)
{
	int64_t left;

	if (!module_prepare(inbound, line, record->caller->box))
		return VYOMA_DROP_TOO_LONG;
	if (record->caller->running == RUNNING_PER_BOX)
		return VYOMA_DROP_TOO_MANY;
	/* The module counts from the ioctl, so the clock is read as late as it can be. */
	left = record->until - vyoma_now_ms();
	inbound->id = record->tag;
	inbound->deadline_ms = left;
	return left > 0 ? VYOMA_DROP_NONE : VYOMA_DROP_TIMEOUT;
}

bool callee_start(uint64_t tag, const struct vyoma_boxmsg_line *line)
{
	struct record *record = table_find(&by_tag, &tag);
	struct vyoma_inbound inbound;
	enum vyoma_drop reason = record ? prepare(&inbound, record, line) : VYOMA_DROP_TIMEOUT;

	if (!reason && !module_hand_in(&inbound, line->text, line->len))
		return false;
	reason = reason ?: inbound.dropped;
	if (reason) {
		callee_fail(tag, vyoma_drop_word(reason));
		return true;
	}
	record->running = true;
	record->caller->running++;
	count("calls-in", 1);
	return true;
}

bool callee_is_over(uint64_t tag)
{
	const struct record *record = table_find(&by_tag, &tag);

	return !record || record->until <= loop_now();
}

bool callee_read(const char *line, size_t len)
{
	bool answered = VYOMA_STARTS(line, len, VYOMA_LINE_ANSWER);
	const char *end = line + len, *text;
	struct record *record;
	__u64 tag;

	if (!answered && !VYOMA_STARTS(line, len, VYOMA_LINE_FAILED))
		return false;
	text = vyoma_boxmsg_get_number(&tag, (const char *)memchr(line, ':', len) + 1, end, ':');
	record = text ? table_find(&by_tag, &(uint64_t){ tag }) : NULL;
	if (record && record->running)
		conclude(record, answered ? VYOMA_BOXMSG_ANSWER : VYOMA_BOXMSG_FAILED, text,
			 end - text);
	return true;
}
