// SPDX-License-Identifier: MIT
/* Carries out commands, and answers those that need not wait. */

#include <jansson.h>
#include <sched.h>
#include <sys/queue.h>

#include "daemon/base/reply.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/control/commands.h"
#include "daemon/control/reload.h"
#include "daemon/control/storage.h"
#include "daemon/control/waiters.h"
#include "daemon/site/drivers.h"
#include "daemon/site/order.h"
#include "daemon/site/packages.h"
#include "daemon/site/report.h"
#include "daemon/unit/binding.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "lib/client/endpoint.h"

struct command {
	TAILQ_ENTRY(command) link;
	uint64_t id;
	bool has_begun; /* the main thread has it, and may be blocked */
	struct vyoma_cmd cmd;
};

static TAILQ_HEAD(, command) commands = TAILQ_HEAD_INITIALIZER(commands);

static void reply_list(uint64_t id, const struct vyoma_cmd *cmd)
{
	__cleanup(freep) __u8 *bytes = vyoma_need(calloc(1, VYOMA_REPLY_MAX));
	struct vyoma_bytes out = { .data = bytes, .size = VYOMA_REPLY_MAX, .at = 1 };
	struct unit *unit;
	size_t index = 0;

	for_each_unit(unit) {
		if (unit->removed || (cmd->op == VYOMA_OP_MANAGED && !unit->wanted))
			continue;
		if (index++ >= cmd->index && bytes[0] < VYOMA_CMD_LIST_MAX) {
			vyoma_put_str(&out, unit->name);
			bytes[0]++;
		}
	}
	reply_bytes(id, VYOMA_REPLY_OK, bytes, out.at);
}

static void reply_entries(uint64_t id, const struct vyoma_cmd *cmd)
{
	__cleanup(freep) __u8 *bytes = vyoma_need(malloc(VYOMA_REPLY_MAX));
	struct vyoma_bytes out = { .data = bytes, .size = VYOMA_REPLY_MAX };
	int err = 0;

	if (cmd->op == VYOMA_OP_DEVICES)
		report_devices(&out, cmd->index);
	else
		err = packages_list(&out, cmd->index);
	if (err)
		reply_result(id, err, "");
	else
		reply_bytes(id, VYOMA_REPLY_OK, bytes, out.at);
}

/* Frees @object. With none, the reply is UNKNOWN. */
static void reply_json(uint64_t id, json_t *object)
{
	__cleanup(freep) char *text = object ? vyoma_need(json_dumps(object, JSON_COMPACT)) : NULL;

	reply_text(id, text ? VYOMA_REPLY_OK : VYOMA_REPLY_UNKNOWN, text ?: "");
	json_decref(object);
}

static void reply_states(uint64_t id, size_t from)
{
	json_t *page = json_object();
	struct unit *unit;
	size_t index = 0;

	for_each_unit(unit)
		if (!unit->removed && index++ >= from && index - from <= VYOMA_CMD_LIST_MAX)
			json_object_set_new(page, unit->name,
					    json_pack("{s:s,s:b}", "state", unit_state_word(unit),
						      "wanted", unit->wanted));
	reply_json(id, page);
}

static void reply_description(uint64_t id, const struct unit *unit)
{
	json_t *object = json_pack("{s:s,s:s,s:I}", "state", unit_state_word(unit), "restart",
				   vyoma_restart_words[unit->row->restart], "uid",
				   (json_int_t)state_uid(unit->name));

	if (unit->state == BACKOFF)
		json_object_set_new(object, "retry_in_ms",
				    json_integer(vyoma_ms_until(unit->deadline)));
	if (unit->row->package.len) {
		json_object_set_new(object, "package", json_string(unit->row->package.text));
		json_object_set_new(object, "version", json_pack("s?", unit->spec.version));
	}
	if (unit->binding)
		json_object_set_new(object, "device",
				    json_pack("{s:s,s:s?}", "port", unit->binding->device.port,
					      "node", unit->binding->node));
	json_object_set_new(object, "problem", json_pack("s?", report_problem_of(unit->name)));
	reply_json(id, object);
}

static int check_not_by_hand(const struct unit *unit)
{
	struct vyoma_status status;

	if (!vyoma_endpoint_status(vyomad.endpoint, unit->name, &status) &&
	    status.state != VYOMA_STATE_GONE && !(status.flags & VYOMA_APP_MANAGED))
		return vyoma_fail(EBUSY, "%s is running, started by hand: kill it first",
				  unit->name);
	return 0;
}

static int check_order(const struct unit *unit, const struct vyoma_cmd *cmd, bool restart)
{
	cpu_set_t cpus;

	if (!restart && unit_runs(unit))
		return vyoma_fail(EBUSY, "%s is running already: restart it instead", unit->name);
	if (cmd->core != VYOMA_CMD_ANY_CORE &&
	    (sched_getaffinity(0, sizeof(cpus), &cpus) || !CPU_ISSET(cmd->core, &cpus)))
		return vyoma_fail(EINVAL, "there is no CPU %u: choose another", cmd->core);
	return 0;
}

static enum order order_once_started(const struct unit *unit)
{
	return unit->row->autostart ? ORDER_NONE : ORDER_STARTED;
}

static void start(uint64_t id, struct unit *unit, const struct vyoma_cmd *cmd)
{
	int err = check_order(unit, cmd,
			      cmd->op == VYOMA_OP_RESTART || cmd->op == VYOMA_OP_RESTART_READY);

	if (!err)
		state_set_order(unit->name, order_once_started(unit));
	err = err ?: launch_check(unit);
	if (err) {
		reply_result(id, err, "");
		return;
	}
	free(unit->next->overrides);
	unit->next->overrides = memcpy(vyoma_need(malloc(sizeof(*cmd))), cmd, sizeof(*cmd));
	waiters_add(id, cmd, unit->next);
	unit_restart(unit);
}

static void stop(uint64_t id, struct unit *unit, const struct vyoma_cmd *cmd)
{
	if (state_set_order(unit->name, ORDER_STOPPED))
		reply_result(
			id,
			vyoma_fail(
				EIO,
				"%s is stopping, but after a reboot the next vyomad would start it: %s",
				unit->name, vyoma_error()),
			"");
	else
		waiters_add(id, cmd, unit->instance);
	unit_stop(unit);
}

static void take_for_unit(uint64_t id, struct unit *unit, const struct vyoma_cmd *cmd)
{
	if (!unit || unit->removed || (cmd->op == VYOMA_OP_WHY && !unit->row->why))
		reply_text(id, VYOMA_REPLY_UNKNOWN, "");
	else if (cmd->op == VYOMA_OP_WHY)
		reply_text(id, VYOMA_REPLY_OK, unit->row->why);
	else if (cmd->op == VYOMA_OP_DESCRIBE)
		reply_description(id, unit);
	else if (vyomad.shutting_down)
		reply_text(id, VYOMA_REPLY_FAILED, "vyomad is shutting down");
	else if (unit->upgrading)
		reply_text(id, VYOMA_REPLY_FAILED, "it is being upgraded: wait for that to end");
	else if (check_not_by_hand(unit))
		reply_text(id, VYOMA_REPLY_FAILED, vyoma_error());
	else if (cmd->op == VYOMA_OP_STOP)
		stop(id, unit, cmd);
	else
		start(id, unit, cmd);
}

static void take_for_package(uint64_t id, const struct vyoma_cmd *cmd, int result)
{
	if (result == -ENOPKG && vyoma_cmd_shape(cmd->op) == VYOMA_SHAPE_NAME)
		reply_text(id, VYOMA_REPLY_UNKNOWN, "");
	else if (result < 0)
		reply_result(id, result, "");
	else if (result != NOT_YET)
		waiters_add(id, cmd, NULL);
}

static void carry_out(uint64_t id, const struct vyoma_cmd *cmd)
{
	switch (cmd->op) {
	case VYOMA_OP_MANAGED:
	case VYOMA_OP_CONFIGURED:
		reply_list(id, cmd);
		break;
	case VYOMA_OP_STATES:
		reply_states(id, cmd->index);
		break;
	case VYOMA_OP_DEVICES:
	case VYOMA_OP_INSTALLED:
		reply_entries(id, cmd);
		break;
	case VYOMA_OP_DESCRIBE_PACKAGE:
		reply_json(id, packages_describe(&cmd->name));
		break;
	case VYOMA_OP_INSTALL:
	case VYOMA_OP_HANDOVER:
	case VYOMA_OP_HANDOVER_ANY:
		take_for_package(id, cmd, packages_put(id, cmd));
		break;
	case VYOMA_OP_UNINSTALL:
	case VYOMA_OP_PURGE:
		take_for_package(id, cmd, packages_remove(&cmd->name, cmd->op == VYOMA_OP_PURGE));
		break;
	case VYOMA_OP_DESCRIBE_DEVICE:
		reply_json(id, report_device(cmd->index));
		break;
	case VYOMA_OP_RELOAD:
		if (vyomad.shutting_down)
			reply_text(id, VYOMA_REPLY_FAILED, "vyomad is shutting down");
		else if (reload_config())
			reply_text(id, VYOMA_REPLY_FAILED, vyoma_error());
		else
			waiters_add(id, cmd, NULL);
		break;
	case VYOMA_OP_SHUTDOWN:
		order_shut_down();
		waiters_add(id, cmd, NULL);
		break;
	case VYOMA_OP_BOOTED:
		waiters_add(id, cmd, NULL);
		break;
	default:
		take_for_unit(id, unit_find(cmd->name.text), cmd);
	}
}

void commands_add(uint64_t id, const void *bytes, size_t len)
{
	struct command *command = vyoma_need(calloc(1, sizeof(*command)));

	command->id = id;
	if (vyoma_cmd_decode(&command->cmd, bytes, len)) {
		TAILQ_INSERT_TAIL(&commands, command, link);
		return;
	}
	reply_text(id, VYOMA_REPLY_UNKNOWN, "");
	free(command);
}

void commands_run(void)
{
	for (struct command *command; (command = TAILQ_FIRST(&commands)); free(command)) {
		enum vyoma_op op = command->cmd.op;

		command->has_begun = true;
		/* An install asks this first, and then needs room on the disk. */
		if (op == VYOMA_OP_INSTALLED || op == VYOMA_OP_HANDOVER_ANY)
			storage_check_soon();
		/* The reply must reflect the present state of the disks and the devices. */
		storage_check_if_stale();
		drivers_sync();
		carry_out(command->id, &command->cmd);
		TAILQ_REMOVE(&commands, command, link);
		/* There may be a new app that writes to a disk, or a new config to keep a copy of. */
		if (op == VYOMA_OP_INSTALL || op == VYOMA_OP_RELOAD)
			storage_check_soon();
	}
}

/* Whether an earlier command would undo this start, if it were carried out after it. */
static bool follows_a_stop(const struct command *start)
{
	const struct command *earlier = TAILQ_FIRST(&commands);

	for (; earlier != start; earlier = TAILQ_NEXT(earlier, link))
		if (earlier->cmd.op == VYOMA_OP_SHUTDOWN ||
		    (earlier->cmd.op == VYOMA_OP_STOP &&
		     vyoma_name_equal(&earlier->cmd.name, &start->cmd.name)))
			return true;
	return false;
}

/* Whether it writes to no disk, and adds or removes no unit. */
static bool is_quick(const struct command *command)
{
	const struct vyoma_cmd *cmd = &command->cmd;
	const struct unit *unit;

	switch (cmd->op) {
	case VYOMA_OP_MANAGED:
	case VYOMA_OP_CONFIGURED:
	case VYOMA_OP_STATES:
	case VYOMA_OP_WHY:
	case VYOMA_OP_DESCRIBE:
		return true;
	case VYOMA_OP_SPAWN:
	case VYOMA_OP_RESTART:
	case VYOMA_OP_START_READY:
	case VYOMA_OP_RESTART_READY:
		unit = unit_find(cmd->name.text);
		return unit && state_order(unit->name) == order_once_started(unit) &&
		       !follows_a_stop(command);
	default:
		return false;
	}
}

/* For the stand-in. The other commands wait for the main thread. */
void commands_run_quick(void)
{
	for (struct command *command = TAILQ_FIRST(&commands), *next; command; command = next) {
		next = TAILQ_NEXT(command, link);
		if (command->has_begun || !is_quick(command))
			continue;
		TAILQ_REMOVE(&commands, command, link);
		carry_out(command->id, &command->cmd);
		free(command);
	}
}
