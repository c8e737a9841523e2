// SPDX-License-Identifier: MIT

#include "fleet/agent/base.h"
#include "fleet/agent/ledger.h"

#define NAME "ledger.json"
#define SIZE_MAX_ON_DISK (16 << 20)

static char first_ticket[VYOMA_FLEET_ID_SIZE];
static bool was_lost; /* an earlier ledger was, so "no record" does not mean "no upgrade yet" */
static json_t *records;
static char problem[DETAIL_SIZE];

char *ledger_path(const char *file)
{
	return vyoma_format("%s/fleet/%s", agent.state, file);
}

static int save(void)
{
	__cleanup(freep) char *folder = ledger_path("");
	__cleanup(freep) char *text =
		object_write(json_pack("{s:s,s:b,s:O}", "ticket", first_ticket, "was_lost",
				       was_lost, "upgrades", records));

	return vyoma_make_folders(folder, 0700) ?: vyoma_file_replace(folder, NAME, text);
}

static int load(const char *path)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};
	json_auto_t *object = NULL;
	int err = vyoma_file_read(&text, path, SIZE_MAX_ON_DISK);

	err = err ?: object_parse(&object, text.data, text.len);
	err = err ?: field_hex(first_ticket, VYOMA_FLEET_ID_SIZE, object, "ticket");
	err = err ?: field_bool(&was_lost, object, "was_lost");
	err = err ?: records_check(json_object_get(object, "upgrades"));
	if (!err)
		records = json_incref(json_object_get(object, "upgrades"));
	return err;
}

/* New tickets make all the commands that were signed for the old ones worthless. */
static int begin_anew(const char *path, int load_error)
{
	__cleanup(freep) char *aside = ledger_path(NAME VYOMA_DAMAGED);

	if (load_error == -EBADMSG || load_error == -EINVAL || load_error == -EFBIG) {
		if (vyoma_set_aside(path))
			return -EIO;
		tell_log("%s was damaged, and has been set aside", path);
	} else if (load_error != -ENOENT) {
		return vyoma_fail(-load_error, "%s: %s", path, vyoma_error());
	}
	was_lost = !access(aside, F_OK);
	return save() ?: vyoma_sync(agent.state);
}

void ledger_open(void)
{
	__cleanup(freep) char *path = ledger_path(NAME);
	int err = load(path);

	if (!err)
		return;
	records = json_object();
	id_random(first_ticket);
	if (begin_anew(path, err))
		sentence_copy(problem, sizeof(problem), vyoma_error());
}

const char *ledger_problem(void)
{
	return *problem ? problem : NULL;
}

const char *ledger_first_ticket(void)
{
	return first_ticket;
}

json_t *ledger_records(void)
{
	return records;
}

bool ledger_get(const char *package, struct upgrade_record *record)
{
	const json_t *object = json_object_get(records, package);

	return object && !record_unpack(record, object);
}

bool ledger_accepts(const char *package, const char *ticket)
{
	struct upgrade_record record;

	if (ledger_get(package, &record))
		return !strcmp(ticket, record.ticket);
	return *ticket ? !strcmp(ticket, first_ticket) : !was_lost;
}

int ledger_set(const char *package, const struct upgrade_record *record)
{
	json_object_set_new(records, package, vyoma_need(record_pack(record)));
	return save();
}
