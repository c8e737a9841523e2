// SPDX-License-Identifier: MIT
/* Each step of a command is checked afresh, since the link is not trusted to remember a verdict. */

#include "fleet/agent/base.h"
#include "fleet/agent/install.h"
#include "fleet/agent/ledger.h"
#include "fleet/agent/memory.h"
#include "fleet/agent/request.h"
#include "fleet/agent/status.h"
#include "fleet/agent/vyomactl.h"
#include "lib/store/store.h"

#define LOGS_PATIENCE_MS 30000

/* So that a flood of bad commands does not wear the flash. */
#define REFUSALS_LOGGED_AT_ONCE 20
#define REFUSAL_LOGGED_EVERY_MS (10 * 60 * 1000)

struct task {
	const struct vyoma_fleet_request *request;
	struct command command;
	struct answer answer; /* which has the command's id from the start */
};

static void send_answer(const struct answer *answer)
{
	__cleanup(freep) char *text = answer_write(answer);

	tell_link(VYOMA_FLEET_ANSWER, text);
}

static void log_refusal(const struct answer *answer)
{
	if (allowance_take(&memory.refusals_paid_ms, REFUSAL_LOGGED_EVERY_MS,
			   REFUSALS_LOGGED_AT_ONCE)) {
		memory.unlogged++;
		return;
	}
	if (memory.unlogged)
		tell_log("refused %u commands that came too fast to log", memory.unlogged);
	memory.unlogged = 0;
	tell_log("refused command %s: %s", answer->command, answer->detail);
}

/* For the reason in vyoma_error(). */
static enum vyoma_fleet_verdict refuse(struct task *task, enum refusal refusal)
{
	task->answer.refusal = refusal;
	sentence_copy(task->answer.detail, DETAIL_SIZE, vyoma_error());
	memcpy(memory.last_refusal, task->answer.detail, DETAIL_SIZE);
	memory.refused++;
	log_refusal(&task->answer);
	send_answer(&task->answer);
	return VYOMA_FLEET_OVER;
}

static enum vyoma_fleet_verdict refuse_ticket(struct task *task)
{
	vyoma_set_error("it is replayed, or another command has come first: run it again");
	return refuse(task, REFUSED_TICKET);
}

/* Other boxes may be able to read this one's topics, so the lines are encrypted. */
static int seal(struct vyoma_blob *sealed, const struct vyoma_blob *text, const char *hex_key)
{
	uint8_t key[crypto_box_PUBLICKEYBYTES];

	sodium_hex2bin(key, sizeof(key), hex_key, strlen(hex_key), NULL, NULL, NULL);
	sealed->len = text->len + crypto_box_SEALBYTES;
	sealed->data = vyoma_need(calloc(1, sealed->len + 1));
	if (crypto_box_seal((uint8_t *)sealed->data, (uint8_t *)text->data, text->len, key))
		return field_wrong("seal_key");
	return 0;
}

static int read_logs(struct answer *answer, const struct command *command)
{
	__cleanup(freep) char *lines = vyoma_format("--lines=%u", command->logs.lines);
	__cleanup(freep) char *since = vyoma_format("--since=%s", command->logs.since);
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};
	const char *argv[8] = { "vyomactl", "logs", lines }, **next = argv + 3;
	struct child child;
	int err;

	if (*command->logs.since)
		*next++ = since;
	if (command->logs.json)
		*next++ = "--json";
	*next++ = "--";
	*next = command->logs.app.text;
	err = child_start(&child, argv) ?: child_finish(&child, vyoma_deadline(LOGS_PATIENCE_MS));
	if (!err)
		answer->cut = child_output(&child, &text, VYOMA_FLEET_LOGS_MAX);
	child_clear(&child);
	return err ?: seal(&answer->sealed, &text, command->logs.seal_key);
}

static enum vyoma_fleet_verdict serve_logs(struct task *task)
{
	if (strcmp(task->command.ticket, memory.logs_ticket) != 0)
		return refuse_ticket(task);
	id_random(memory.logs_ticket);
	if (memory_save())
		return refuse(task, REFUSED_FAULT);
	tell_log("sending the log of %s", task->command.logs.app.text);
	if (read_logs(&task->answer, &task->command)) {
		vyoma_blob_clear(&task->answer.sealed);
		sentence_copy(task->answer.detail, DETAIL_SIZE, vyoma_error());
	}
	send_answer(&task->answer);
	return VYOMA_FLEET_OVER;
}

/* What "vyomactl upgrade" would refuse for certain is refused before the package is fetched. */
static enum refusal check_installed(struct vyoma_installed *installed,
				    const struct command *command)
{
	const struct vyoma_package_id *package = &command->upgrade.package;

	if (vyoma_store_read(agent.state, &package->name, installed))
		return REFUSED_FAULT;
	if (!*installed->current) {
		vyoma_set_error("%s is not installed: use 'vyomactl install' on the box",
				package->name.text);
		return REFUSED_NOT_INSTALLED;
	}
	if (!command->upgrade.allow_downgrade &&
	    vyoma_installed_allows(installed, &package->name, package->version))
		return REFUSED_NEWER;
	return REFUSED_NOT;
}

static enum vyoma_fleet_verdict serve_upgrade(struct task *task)
{
	const struct vyoma_package_id *package = &task->command.upgrade.package;
	const char *id = task->answer.command;
	struct vyoma_installed installed;
	struct upgrade_record last;
	enum refusal refusal;

	if (ledger_problem()) {
		vyoma_set_error("%s", ledger_problem());
		return refuse(task, REFUSED_FAULT);
	}
	/* The broker shows the box its last command at each connection, and that is no replay. */
	if (task->request->retained && ledger_get(package->name.text, &last) &&
	    !strcmp(last.command, id))
		return VYOMA_FLEET_TAKEN;
	if (!ledger_accepts(package->name.text, task->command.ticket))
		return refuse_ticket(task);
	refusal = check_installed(&installed, &task->command);
	if (refusal == REFUSED_FAULT)
		return refuse(task, refusal);
	if (refusal) {
		refuse(task, refusal);
		install_forgo(&task->command, id, UPGRADE_STOPPED, task->answer.detail);
	} else if (!strcmp(installed.current, package->version)) {
		install_forgo(&task->command, id, UPGRADE_DONE, "");
	} else if (task->request->step == VYOMA_FLEET_STEP_STOP) {
		install_forgo(&task->command, id, UPGRADE_STOPPED, "it has failed on another box");
	} else if (task->request->step == VYOMA_FLEET_STEP_CHECK) {
		return VYOMA_FLEET_FETCH;
	} else if (install_is_busy()) {
		return VYOMA_FLEET_BUSY;
	} else if (install_begin(&task->command, id)) {
		return VYOMA_FLEET_DAMAGED;
	}
	return VYOMA_FLEET_TAKEN;
}

static enum vyoma_fleet_verdict serve_command(struct task *task)
{
	const struct vyoma_fleet_request *request = task->request;
	int err = command_verify(request->command, request->len, agent.key);

	command_id(task->answer.command, request->command, request->len);
	if (err)
		return refuse(task, err == -EKEYREJECTED ? REFUSED_SIGNATURE : REFUSED_FAULT);
	if (command_parse(&task->command, request->command, request->len))
		return refuse(task, REFUSED_FORMAT);
	if (strcmp(task->command.box.text, agent.box) != 0) {
		vyoma_set_error("it is meant for %s, and this is %s", task->command.box.text,
				agent.box);
		return refuse(task, REFUSED_BOX);
	}
	return task->command.kind == COMMAND_LOGS ? serve_logs(task) : serve_upgrade(task);
}

void request_serve(const struct vyoma_fleet_request *request)
{
	enum vyoma_fleet_verdict verdict = VYOMA_FLEET_OVER;
	struct task task = { .request = request };
	__cleanup(freep) char *text = NULL;

	if (request->version != VYOMA_FLEET_VERSION || request->len > sizeof(request->command))
		return;
	if (request->step == VYOMA_FLEET_STEP_STATUS)
		status_tell();
	else if (request->step == VYOMA_FLEET_STEP_CHECK ||
		 request->step == VYOMA_FLEET_STEP_APPLY || request->step == VYOMA_FLEET_STEP_STOP)
		verdict = serve_command(&task);
	if (verdict == VYOMA_FLEET_FETCH || verdict == VYOMA_FLEET_TAKEN)
		text = vyoma_format("%u %c %s %s %s %u", request->number, verdict,
				    task.answer.command, task.command.upgrade.rollout,
				    task.command.upgrade.sha256, task.command.upgrade.size);
	else
		text = vyoma_format("%u %c", request->number, verdict);
	tell_link(VYOMA_FLEET_VERDICT, text);
	answer_clear(&task.answer);
}
