// SPDX-License-Identifier: MIT

#include "fleet/agent/base.h"
#include "fleet/agent/ledger.h"
#include "fleet/agent/memory.h"
#include "fleet/agent/status.h"
#include "lib/base/problems.h"
#include "lib/client/command.h"
#include "lib/client/endpoint.h"
#include "lib/store/store.h"

#define DAEMON_PATIENCE_MS 10000
#define LISTED_MAX 50

static void add_sentence(json_t *list, const char *text)
{
	char safe[DETAIL_SIZE];

	sentence_copy(safe, sizeof(safe), text);
	if (json_array_size(list) <= LISTED_MAX)
		json_array_append_new(
			list, json_string(json_array_size(list) < LISTED_MAX ? safe : "..."));
}

static int add_apps(struct box_status *status)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	__cleanup(closep) int endpoint = vyoma_endpoint_open();
	int err = endpoint < 0 ? endpoint :
				 vyoma_ask_list(VYOMA_OP_MANAGED, &names,
						vyoma_deadline(DAEMON_PATIENCE_MS));

	for (size_t i = 0; i < names.count; i++) {
		struct vyoma_status app = {};

		if (vyoma_endpoint_status(endpoint, names.items[i], &app) < 0 ||
		    app.state == VYOMA_STATE_GONE)
			add_sentence(status->down, names.items[i]);
		else
			status->running++;
	}
	return err;
}

static int add_packages(struct box_status *status)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	int err = vyoma_store_list(agent.state, &names);

	for (size_t i = 0; i < names.count; i++) {
		struct vyoma_installed installed;
		struct vyoma_name name;

		if (!vyoma_parse_package_name(&name, names.items[i]) &&
		    !vyoma_store_read(agent.state, &name, &installed) && *installed.current)
			json_object_set_new(status->packages, name.text,
					    json_string(installed.current));
	}
	return err;
}

static void add_problems(struct box_status *status)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings problems = {};

	vyoma_problems_of(VYOMA_BOX, &problems);
	for (size_t i = 0; i < problems.count; i++)
		add_sentence(status->problems, problems.items[i]);
	if (ledger_problem())
		add_sentence(status->problems, ledger_problem());
}

static void tell_stops(void)
{
	struct upgrade_record record;
	const char *package;
	json_t *value;

	json_object_foreach(ledger_records(), package, value)
		if (!record_unpack(&record, value) && record.state == UPGRADE_FAILED)
			tell_link(VYOMA_FLEET_STOP, record.rollout);
}

void status_tell(void)
{
	__cleanup(status_clear) struct box_status status = {
		.release = VYOMA_RELEASE,
		.down = json_array(),
		.problems = json_array(),
		.packages = json_object(),
		.upgrades = json_copy(ledger_records()),
		.refused = memory.refused,
	};
	__cleanup(freep) char *text = NULL;

	/* First, since the other boxes must not wait for a vyomad that is slow to answer. */
	tell_stops();
	memcpy(status.logs_ticket, memory.logs_ticket, VYOMA_FLEET_ID_SIZE);
	memcpy(status.upgrade_ticket, ledger_first_ticket(), VYOMA_FLEET_ID_SIZE);
	memcpy(status.last_refusal, memory.last_refusal, DETAIL_SIZE);
	if (add_apps(&status))
		add_sentence(status.problems, vyoma_error());
	if (add_packages(&status))
		add_sentence(status.problems, vyoma_error());
	add_problems(&status);
	text = status_write(&status);
	if (strlen(text) > VYOMA_FLEET_REPORT_MAX) {
		json_object_clear(status.packages);
		json_object_clear(status.upgrades);
		json_array_clear(status.problems);
		add_sentence(status.problems, "it has too many packages to list: uninstall some");
		free(text);
		text = status_write(&status);
	}
	tell_link(VYOMA_FLEET_STATUS, text);
}
