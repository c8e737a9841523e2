// SPDX-License-Identifier: MIT
/*
 * The device events: what goes into the kernel's journal, and when.
 *
 * Which devices are on record as attached is noted in memory, under /run. So the next
 * daemon can tell a device that has stayed from one that went and came back.
 */

#include <jansson.h>

#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/site/journal.h"
#include "daemon/unit/unit.h"
#include "lib/base/files.h"
#include "lib/client/command.h"
#include "lib/client/endpoint.h"

#define MEMO "devices.json"

/* A driver that has the node may never read a line. It counts as started after this long. */
#define NODE_DRIVER_MS 2000

static bool memo_is_old;

/*
 * Identifies this run and this load of the module. The list of attached devices is valid only for
 * both.
 */
static json_t *era(void)
{
	__cleanup(freep) struct vyoma_reply *reply = vyoma_need(malloc(sizeof(*reply)));
	struct vyoma_cmd cmd = { .op = VYOMA_OP_EVENTS };
	struct vyoma_events_head head = {};

	if (!vyoma_ask(&cmd, reply, VYOMA_NEVER))
		vyoma_get_events_head(&reply->body, &head);
	return json_pack("[I,I]", (json_int_t)state_run_began(), (json_int_t)head.since);
}

struct binding *journal_recall(void)
{
	json_auto_t *memo = json_load_file(VYOMA_RUN_DIR "/" MEMO, 0, NULL),
		    *now = memo ? era() : NULL;
	struct binding *list = NULL;
	const char *name, *identity;
	int vid, pid, plug;
	json_t *entry;

	if (!json_equal(now, json_object_get(memo, "era")))
		return NULL;
	json_object_foreach(json_object_get(memo, "drivers"), name, entry) {
		struct binding *binding;

		if (json_unpack(entry, "[s,i,i,i]", &identity, &plug, &vid, &pid))
			continue;
		binding = vyoma_need(malloc(sizeof(*binding)));
		*binding = (struct binding){ .next = list,
					     .device = { plug, vid, pid },
					     .identity = vyoma_need(strdup(identity)),
					     .journal = { .attached = true, .remembered = true } };
		vyoma_name_parse(&binding->name, name, strlen(name));
		list = binding;
	}
	return list;
}

void journal_remember(const struct binding *list)
{
	__cleanup(freep) char *text = NULL;
	json_auto_t *memo = NULL;

	if (!memo_is_old)
		return;
	memo_is_old = false;
	memo = json_pack("{s:o,s:{}}", "era", era(), "drivers");
	for (; list; list = list->next)
		if (list->journal.attached)
			json_object_set_new(json_object_get(memo, "drivers"), list->name.text,
					    json_pack("[s,i,i,i]", list->identity,
						      list->device.plug, list->device.vid,
						      list->device.pid));
	text = vyoma_need(json_dumps(memo, 0));
	if (vyoma_file_replace(VYOMA_RUN_DIR, MEMO, text))
		warnx("the next vyomad will restart the drivers: %s", vyoma_error());
}

void journal_record(const struct binding *binding, enum vyoma_device_event code)
{
	bool of_device = code == VYOMA_DEVICE_ATTACHED || code == VYOMA_DEVICE_DETACHED;
	struct vyoma_control record = { .op = VYOMA_CONTROL_RECORD, .value = code };

	memo_is_old |= of_device;
	if (binding->device.plug && (of_device || code == VYOMA_DEVICE_START_FAILED))
		record.flags = (uint32_t)binding->device.vid << 16 | binding->device.pid;
	/* A fixed device is neither plugged in nor pulled. */
	if (binding->device.plug || !of_device)
		vyoma_endpoint_control(vyomad.endpoint, binding->name.text, record);
}

static void announce(struct binding *binding)
{
	if (!binding->journal.attached)
		journal_record(binding, VYOMA_DEVICE_ATTACHED);
	binding->journal.attached = true;
}

/* Called when the device's driver has just been adopted or started. */
void journal_begin(struct binding *binding, bool swept)
{
	struct journal_state *journal = &binding->journal;
	struct unit *unit = binding->unit;

	journal->failed = false;
	journal->ran = journal->remembered && (swept || unit->instance->id);
	journal->remembered = false;
	/* A swept driver's successor may have been launched already. */
	if ((swept || unit->instance->id) && unit->instance->phase >= PHASE_NAMED)
		unit->instance->on_record = true;
	if (swept && unit->wanted) {
		journal_record(binding, VYOMA_DEVICE_SWEPT);
		(unit_runs(unit) ? unit->instance : unit->next)->swept = true;
	}
}

/* Returns when to come back. */
int64_t journal_follow(struct binding *binding)
{
	struct journal_state *journal = &binding->journal;
	const struct unit *unit = binding->unit;
	struct instance *instance = unit->instance;
	int64_t proven = instance->id && unit->spec.link.mode == VYOMA_MODE_NODE ?
				 instance->began + NODE_DRIVER_MS :
				 VYOMA_NEVER;

	/* "attached" waits until the node is open, so that a script can rely on the event. */
	if (unit->state != LAUNCHING || journal->failed)
		announce(binding);
	if (!instance->on_record && (instance->phase == PHASE_READY || proven <= vyoma_now_ms())) {
		instance->on_record = true;
		if (journal->ran && !instance->swept)
			journal_record(binding, VYOMA_DEVICE_RESTARTED);
		journal->ran = true;
	}
	if (journal->failed)
		journal_record(binding, journal->ran ? VYOMA_DEVICE_RESTART_FAILED :
						       VYOMA_DEVICE_START_FAILED);
	journal->failed = false;
	return instance->on_record ? VYOMA_NEVER : proven;
}

/* Its device has gone, however soon: the two events always come as a pair. */
void journal_end(struct binding *binding)
{
	if (binding->unit)
		announce(binding);
	if (binding->journal.attached)
		journal_record(binding, VYOMA_DEVICE_DETACHED);
}
