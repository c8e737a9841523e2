// SPDX-License-Identifier: MIT

#include <endian.h>
#include <zlib.h>

#include "link/spool/batch.h"
#include "link/spool/spool.h"

#define NUMBER_MAX 10 /* bytes */
#define TIME_MAX (INT64_C(1) << 56) /* sums of a few of these cannot overflow */
#define FIELDS 9

static char *put_number(char *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*out++ = (char)(number | 0x80);
	*out++ = (char)number;
	return out;
}

/* Returns NULL if there is no whole number before @end, and passes a NULL @at on. */
static inline const char *get_number(const char *at, const char *end, uint64_t *number)
{
	*number = 0;
	for (int shift = 0; at && at < end && shift < 64; shift += 7) {
		*number |= (uint64_t)(*at & 0x7f) << shift;
		if (!(*at++ & 0x80))
			return at;
	}
	return NULL;
}

void batch_add(struct batch *batch, int64_t ms, const void *head, size_t head_len, const void *text,
	       size_t len)
{
	char *start = buffer_room(&batch->records, NUMBER_MAX + NUMBER_MAX + head_len + len);
	char *at = put_number(put_number(start, ms - batch->stamp.ms), head_len + len);

	if (head_len)
		at = mempcpy(at, head, head_len);
	if (len)
		at = mempcpy(at, text, len);
	batch->records.len += at - start;
	batch->count++;
}

size_t batch_read(const struct batch *batch, size_t offset, struct batch_record *record)
{
	const char *start = buffer_data(&batch->records), *end = start + batch->records.len;
	uint64_t delay, len;

	record->data = get_number(get_number(start + offset, end, &delay), end, &len);
	record->len = len;
	record->ms = batch->stamp.ms + (int64_t)delay;
	return record->data + len - start;
}

struct stamp batch_oldest(const struct batch *batch)
{
	struct stamp stamp = batch->stamp;
	struct batch_record record;

	batch_read(batch, 0, &record);
	stamp.ms = record.ms;
	return stamp;
}

void batch_encode(const struct batch *batch, struct buffer *out)
{
	const uint64_t fields[FIELDS] = { batch->series,      batch->first,
					  batch->count,	      batch->stamp.boot,
					  batch->stamp.ms,    batch->stamp.boot_time_ms,
					  batch->age,	      batch->records_before,
					  batch->bytes_before };
	uint32_t sum;
	char *start = buffer_room(out, sizeof(fields) * 2 + batch->records.len + sizeof(sum));
	char *at = start;

	for (size_t i = 0; i < FIELDS; i++)
		at = put_number(at, fields[i]);
	at = mempcpy(at, buffer_data(&batch->records), batch->records.len);
	sum = htole32(crc32_z(0, (const Bytef *)start, at - start));
	out->len += (char *)mempcpy(at, &sum, sizeof(sum)) - start;
}

static bool has_records(const char *at, const char *end, uint64_t count)
{
	for (; count; count--) {
		uint64_t delay, len;

		at = get_number(get_number(at, end, &delay), end, &len);
		if (!at || delay > TIME_MAX || len > SPOOL_RECORD_MAX || len > (size_t)(end - at))
			return false;
		at += len;
	}
	return at == end;
}

static bool is_time(int64_t ms)
{
	return ms > -TIME_MAX && ms < TIME_MAX;
}

bool batch_decode(struct batch *batch, const void *data, size_t len)
{
	const char *at = data, *end;
	uint64_t fields[FIELDS];
	uint32_t sum;

	if (len < sizeof(sum))
		return false;
	end = at + len - sizeof(sum);
	memcpy(&sum, end, sizeof(sum));
	if (le32toh(sum) != crc32_z(0, data, end - at))
		return false;
	for (size_t i = 0; i < FIELDS; i++)
		at = get_number(at, end, &fields[i]);
	if (!at)
		return false;
	*batch = (struct batch){
		.series = fields[0],
		.first = fields[1],
		.count = fields[2],
		.stamp = { fields[3], (int64_t)fields[4], (int64_t)fields[5] },
		.age = fields[6],
		.records_before = fields[7],
		.bytes_before = fields[8],
		.records = { .memory = (char *)at, .len = end - at },
	};
	return batch->count && has_records(at, end, batch->count) && batch->first &&
	       !(batch->first >> SEQ_BITS) && !(batch_end(batch) >> SEQ_BITS) &&
	       is_time(batch->stamp.ms) && is_time(batch->stamp.boot_time_ms);
}
