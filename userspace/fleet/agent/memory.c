// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <sys/file.h>

#include "fleet/agent/memory.h"

#define FOLDER VYOMA_RUN_DIR "/fleet"
#define NAME "memory.json"

struct memory memory;

static int load(void)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};
	json_auto_t *object = NULL;
	int err = vyoma_file_read(&text, FOLDER "/" NAME, VYOMA_FLEET_REPORT_MAX);

	err = err ?: object_parse(&object, text.data, text.len);
	err = err ?: field_hex(memory.logs_ticket, VYOMA_FLEET_ID_SIZE, object, "logs_ticket");
	err = err ?: field_number(&memory.refused, UINT32_MAX, object, "refused");
	err = err ?: field_number(&memory.unlogged, UINT32_MAX, object, "unlogged");
	memory.requests_paid_ms = json_integer_value(json_object_get(object, "requests_paid_ms"));
	memory.refusals_paid_ms = json_integer_value(json_object_get(object, "refusals_paid_ms"));
	return err ?: field_text(memory.last_refusal, DETAIL_SIZE, object, "last_refusal");
}

int memory_save(void)
{
	__cleanup(freep) char *text = object_write(json_pack(
		"{s:s,s:I,s:I,s:s,s:I,s:I}", "logs_ticket", memory.logs_ticket, "refused",
		(json_int_t)memory.refused, "unlogged", (json_int_t)memory.unlogged, "last_refusal",
		memory.last_refusal, "requests_paid_ms", (json_int_t)memory.requests_paid_ms,
		"refusals_paid_ms", (json_int_t)memory.refusals_paid_ms));

	return vyoma_file_replace(FOLDER, NAME, text);
}

int memory_open(void)
{
	static int lock; /* held until the exit */
	int err = vyoma_make_folders(FOLDER, 0700);

	if (err)
		return err;
	lock = open(FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX))
		return vyoma_fail(errno, "cannot lock " FOLDER ": %m");
	if (!load())
		return 0;
	memory = (struct memory){};
	id_random(memory.logs_ticket);
	return memory_save();
}

int64_t allowance_take(int64_t *paid_ms, int64_t every_ms, int burst)
{
	int64_t now = vyoma_now_ms(), paid = (*paid_ms > now ? *paid_ms : now) + every_ms;
	int64_t early = paid - now - burst * every_ms;

	if (early > 0)
		return early;
	*paid_ms = paid;
	return 0;
}
