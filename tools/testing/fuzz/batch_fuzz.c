// SPDX-License-Identifier: MIT
/* A row of the link's spool. The input is given its checksum, so that the parser is reached. */

#include <endian.h>
#include <zlib.h>

#include "link/spool/batch.h"
#include "link/spool/spool.h"
#include "target.h"

bool fuzz_one(const char *data, size_t len)
{
	__cleanup(buffer_clear) struct buffer again = {};
	uint32_t sum = htole32(crc32_z(0, (const Bytef *)data, len));
	__cleanup(freep) char *row = vyoma_need(malloc(len + sizeof(sum)));
	struct batch batch, back;
	size_t offset = 0;

	memcpy(mempcpy(row, data, len), &sum, sizeof(sum));
	if (!batch_decode(&batch, row, len + sizeof(sum)))
		return false;
	for (uint64_t i = 0; i < batch.count; i++) {
		struct batch_record record;

		offset = batch_read(&batch, offset, &record);
		HOLDS(record.len <= SPOOL_RECORD_MAX && record.data + record.len <= row + len);
		HOLDS(record.ms >= batch.stamp.ms);
	}
	HOLDS(offset == batch.records.len && batch_end(&batch) > batch.first);
	batch_encode(&batch, &again);
	HOLDS(batch_decode(&back, buffer_data(&again), again.len));
	HOLDS(!memcmp(&back, &batch, offsetof(struct batch, records)));
	HOLDS(back.records.len == offset &&
	      !memcmp(buffer_data(&back.records), buffer_data(&batch.records), offset));
	return true;
}

void fuzz_start(void)
{
	SEED("\x85\1\7\2\1\x64\xff\xff\x7f\0\0\0"
	     "\0\3a:1"
	     "\x81\1\0");
}
