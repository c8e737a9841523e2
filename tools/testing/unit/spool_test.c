// SPDX-License-Identifier: MIT
/* The link's spool against a model, over many lives. Each life is a process, as for the link. */

#include <fcntl.h>
#include <kselftest_harness.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/spool/batch.h"
#include "link/spool/spool.h"
#include "scratch.h"

#define QUEUES 3
#define CHECK(condition) ((condition) ? (void)0 : broken(__LINE__, #condition))

static const char *const names[QUEUES] = { SPOOL_TOPICS, "to/a", "to/b" };

/* What outlasts a life. */
struct model {
	struct {
		uint64_t released, highest;
	} queues[QUEUES];
	uint64_t series, added, left, dropped, read, salvages, damaged;
	char value[16];
};

static struct model *model;

static struct queue *queues[QUEUES];
static char text[SPOOL_RECORD_MAX];

static void broken(int line, const char *condition)
{
	fprintf(stderr, "# spool_test.c:%d: %s\n", line, condition);
	_exit(1);
}

/* A record's text follows from its queue and its number. */
static size_t make_text(int queue, uint64_t seq)
{
	uint64_t mixed = (seq * QUEUES + queue) * 0x9e3779b97f4a7c15 >> 20;
	size_t len = mixed % 97 ? mixed % (mixed % 3 ? 40 : 3000) : SPOOL_RECORD_MAX - mixed % 2;

	memset(text, (int)(mixed >> 8), len);
	memcpy(text, &mixed, MIN(len, sizeof(mixed)));
	return len;
}

static uint64_t counted(const char *name)
{
	size_t len;
	const struct counter *all = counters(&len);

	while (len--)
		if (!strcmp(all[len].name, name))
			return all[len].value;
	return 0;
}

static void wake(void *data)
{
	loop_quit();
}

static void pass_time(int ms)
{
	static struct timer timer = { wake };

	timer_set(&timer, vyoma_now_ms() + ms);
	loop_run();
}

static void begin_life(uint64_t limit)
{
	spool_open("spool", limit, loop_quit);
	loop_run();
	for (int i = 0; i < QUEUES; i++)
		queues[i] = spool_queue(names[i]);
}

static void end_life(void)
{
	spool_close(loop_quit);
	loop_run();
	model->dropped += counted("spool-full");
	model->salvages += counted("spools-damaged");
	model->damaged += counted("damaged");
}

static void add(int queue)
{
	uint64_t seq = model->queues[queue].highest + 1;
	size_t len = make_text(queue, seq), head = below(len + 1);

	CHECK(queue_add(queues[queue], text, head, text + head, len - head) == seq);
	model->queues[queue].highest = seq;
	model->added++;
}

/* Returns the number of the next record, or 0 if none comes from @from on. */
static uint64_t read_next(int queue, uint64_t from)
{
	struct spool_record record;

	while (!queue_next(queues[queue], &record)) {
		if (!queue_length(queues[queue]) || from > model->queues[queue].highest)
			return 0;
		pass_time(1);
	}
	CHECK(record.seq >= from && record.series == model->series);
	CHECK(record.len == make_text(queue, record.seq) && !memcmp(record.data, text, record.len));
	CHECK(llabs(record.time_ms / 1000 - time(NULL)) < 3600);
	model->read++;
	return record.seq;
}

static void take_step(int queue, uint64_t *cursor)
{
	uint64_t first = queue_first(queues[queue]), seq;
	uint64_t anywhere = first - 1 + below(model->queues[queue].highest + 2 - first);

	switch (below(20)) {
	case 0:
		queue_seek(queues[queue], anywhere);
		*cursor = anywhere;
		break;
	case 1:
		seq = below(8) ? first + below(20) : anywhere;
		seq = MIN(seq, anywhere);
		queue_release(queues[queue], seq);
		CHECK(queue_first(queues[queue]) == seq + 1);
		model->queues[queue].released += seq + 1 - first;
		break;
	case 2:
		random_text(model->value, below(3), "ab");
		spool_set("key", *model->value ? model->value : NULL);
		pass_time(0);
		break;
	case 3 ... 9:
		seq = read_next(queue, *cursor);
		CHECK(seq ? seq == MAX(*cursor, queue_first(queues[queue])) :
			    MAX(*cursor, queue_first(queues[queue])) >
				      model->queues[queue].highest);
		*cursor = seq ? seq + 1 : *cursor;
		break;
	default:
		add(queue);
	}
}

static void live_at_random(uint64_t limit)
{
	uint64_t cursors[QUEUES] = {}, left = 0;

	begin_life(limit);
	model->series = model->series ?: spool_series();
	CHECK(!strcmp(spool_get("key") ?: "", model->value));
	for (int i = 0; i < QUEUES; i++)
		left += queue_length(queues[i]);
	CHECK(left == model->left);
	for (unsigned int steps = below(4) ? 2500 : 10; steps; steps--) {
		int queue = (int)below(QUEUES);

		take_step(queue, &cursors[queue]);
	}
	end_life();
	model->left = 0;
	for (int i = 0; i < QUEUES; i++)
		model->left += queue_length(queues[i]);
}

/* Returns whether it went well. */
static bool in_a_process(void (*life)(uint64_t), uint64_t argument)
{
	unsigned int skip = below(1000);
	int status;

	if (!fork()) {
		while (skip--)
			below(2);
		alarm(100);
		life(argument);
		_exit(0);
	}
	return wait(&status) > 0 && !status;
}

FIXTURE(spool)
{
	char folder[sizeof(SCRATCH)];
};

FIXTURE_SETUP(spool)
{
	model = mmap(NULL, sizeof(*model), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	ASSERT_EQ(0, scratch_enter(self->folder));
}

FIXTURE_TEARDOWN(spool)
{
	vyoma_remove_tree(self->folder);
}

static uint64_t accounted_for(void)
{
	uint64_t sum = model->left + model->dropped;

	for (int i = 0; i < QUEUES; i++)
		sum += model->queues[i].released;
	return sum;
}

TEST_F_TIMEOUT(spool, queues_keep_what_is_not_released, 120)
{
	for (int life = 0; life < 12; life++) {
		ASSERT_TRUE(in_a_process(live_at_random, 64 << 20));
		ASSERT_EQ(model->added, accounted_for());
	}
	EXPECT_EQ(0, model->dropped + model->salvages);
	EXPECT_GT(model->read, 1000);
}

TEST_F_TIMEOUT(spool, a_full_one_counts_each_record_that_it_drops, 120)
{
	for (int life = 0; life < 12; life++) {
		ASSERT_TRUE(in_a_process(live_at_random, 256 << 10));
		ASSERT_EQ(model->added, accounted_for());
	}
	EXPECT_GT(model->dropped, 0);
	EXPECT_EQ(0, model->salvages);
}

static void committed(void *data, bool durable)
{
	CHECK(durable);
	loop_quit();
}

static void number_and_die(uint64_t how)
{
	begin_life(1 << 20);
	model->series = model->series ?: spool_series();
	CHECK(!strcmp(spool_get("key") ?: "", model->value));
	for (unsigned int i = below(30); i; i--) {
		int queue = (int)below(QUEUES);
		uint64_t seq = queue_add(queues[queue], NULL, 0, "x", 1);

		CHECK(seq > model->queues[queue].highest && spool_series() == model->series);
		model->queues[queue].highest = seq;
		if (!below(3))
			queue_release(queues[queue], seq);
	}
	if (how == 0) {
		spool_set("key", random_text(model->value, 8, "ab"));
		spool_after_commit(&(struct spool_waiter){ committed });
		loop_run();
	} else if (how % 2) {
		end_life();
	}
}

TEST_F_TIMEOUT(spool, no_number_is_used_twice_however_a_life_ends, 120)
{
	for (int life = 0; life < 40; life++)
		ASSERT_TRUE(in_a_process(number_and_die, life == 7 ? 0 : 1 + below(2)));
}

static void fill(uint64_t records)
{
	begin_life(64 << 20);
	model->series = spool_series();
	while (records--)
		add((int)below(QUEUES));
	end_life();
}

static void read_what_is_left(uint64_t unused)
{
	begin_life(64 << 20);
	for (int queue = 0; queue < QUEUES; queue++)
		for (uint64_t seq = 0; (seq = read_next(queue, seq + 1));)
			queue_release(queues[queue], seq);
	for (int queue = 0; queue < QUEUES; queue++)
		CHECK(queue_add(queues[queue], NULL, 0, "x", 1) > model->queues[queue].highest ||
		      spool_series() != model->series);
	end_life();
}

TEST_F_TIMEOUT(spool, damage_never_yields_a_wrong_record, 120)
{
	struct vyoma_blob file = {}, log = {};
	const int rounds = 40;

	ASSERT_TRUE(in_a_process(fill, 400));
	/* This moves them from the log into the file. */
	ASSERT_TRUE(in_a_process(fill, 0));
	ASSERT_EQ(0, vyoma_file_read(&file, "spool/spool.db", 64 << 20));
	ASSERT_EQ(0, vyoma_file_read(&log, "spool/spool.db-wal", 64 << 20));
	for (int round = 0; round < rounds; round++) {
		/* Pages begin with what matters most, and the first few are the roots. */
		size_t page = below(round % 2 ? 5 : file.len / 1024) * 1024;
		size_t at = page + below(below(2) ? 24 : 1024), len = below(2) ? 1 : below(2000);
		int fd;

		save_bytes("spool/spool.db", file.data, round % 8 == 0 ? at : file.len);
		save_bytes("spool/spool.db-wal", log.data, below(4) ? log.len : 0);
		fd = open("spool/spool.db", O_WRONLY);
		ASSERT_EQ(len, pwrite(fd, random_text(text, len, "\1\2\5\r\x7f\x80\xff"), len, at));
		close(fd);
		ASSERT_TRUE(in_a_process(read_what_is_left, 0))
		TH_LOG("round %d: %zu bytes at %zu", round, len, at);
	}
	EXPECT_GT(model->salvages, rounds / 2);
	EXPECT_GT(model->read, rounds * 400 / 3);
	vyoma_blob_clear(&file);
	vyoma_blob_clear(&log);
}

static void (*before_statement)(struct sqlite3 *sqlite, const char *sql);

static int trace(unsigned int event, void *sqlite, void *statement, void *sql)
{
	before_statement(sqlite, sql);
	return 0;
}

static int start_tracing(sqlite3 *sqlite, char **error, const void *api)
{
	return sqlite3_trace_v2(sqlite, SQLITE_TRACE_STMT, trace, sqlite);
}

static void watch_statements(void (*before)(sqlite3 *sqlite, const char *sql))
{
	before_statement = before;
	sqlite3_auto_extension((void (*)(void))start_tracing);
}

static void fail_one_read_after_a_commit(sqlite3 *sqlite, const char *sql)
{
	static bool inserted, failed;

	inserted |= !!strstr(sql, "INTO batches");
	if (inserted && !failed && sqlite3_get_autocommit(sqlite) && strstr(sql, "FROM batches")) {
		failed = true;
		sqlite3_interrupt(sqlite);
	}
}

static void commit_failed(void *data, bool durable)
{
	CHECK(!durable);
	loop_quit();
}

static void fill_with_a_failed_read(uint64_t records)
{
	watch_statements(fail_one_read_after_a_commit);
	begin_life(64 << 20);
	model->series = spool_series();
	for (uint64_t i = 0; i < records; i++)
		add(0);
	spool_after_commit(&(struct spool_waiter){ commit_failed });
	loop_run();
	CHECK(queue_length(queues[0]) == records);
	for (uint64_t seq = 1; seq <= records; seq++)
		CHECK(read_next(0, seq) == seq);
	end_life();
}

TEST_F_TIMEOUT(spool, a_read_that_fails_after_a_commit_loses_nothing, 120)
{
	ASSERT_TRUE(in_a_process(fill_with_a_failed_read, 20));
	ASSERT_TRUE(in_a_process(read_what_is_left, 0));
	EXPECT_EQ(2 * 20, model->read);
}

static void die_at_the_third_row(sqlite3 *sqlite, const char *sql)
{
	static int rows;

	if (strstr(sql, "INTO batches") && ++rows == 3)
		_exit(0);
}

static void die_in_the_salvage(uint64_t unused)
{
	watch_statements(die_at_the_third_row);
	begin_life(64 << 20);
	CHECK(!"it has come through");
}

static void open_and_close(uint64_t limit)
{
	begin_life(limit);
	end_life();
}

static void spoil_an_entry(uint64_t unused)
{
	sqlite3 *sqlite;

	CHECK(!sqlite3_open("spool/spool.db", &sqlite));
	CHECK(!sqlite3_exec(sqlite, "INSERT INTO entries VALUES ('a', 'b', 0)", NULL, NULL, NULL));
	sqlite3_close(sqlite);
}

TEST_F_TIMEOUT(spool, a_salvage_that_is_interrupted_begins_again, 120)
{
	ASSERT_TRUE(in_a_process(fill, 400));
	ASSERT_TRUE(in_a_process(spoil_an_entry, 0));
	ASSERT_TRUE(in_a_process(die_in_the_salvage, 0));
	ASSERT_TRUE(in_a_process(die_in_the_salvage, 0));
	ASSERT_TRUE(in_a_process(read_what_is_left, 0));
	EXPECT_EQ(400, model->read);
	ASSERT_TRUE(in_a_process(open_and_close, 64 << 20));
	EXPECT_EQ(1, model->salvages);
}

TEST_F_TIMEOUT(spool, a_salvage_counts_what_finds_no_room, 120)
{
	ASSERT_TRUE(in_a_process(fill, 2000));
	ASSERT_TRUE(in_a_process(spoil_an_entry, 0));
	ASSERT_TRUE(in_a_process(open_and_close, 512 << 10));
	ASSERT_TRUE(in_a_process(read_what_is_left, 0));
	EXPECT_GT(model->read, 0);
	EXPECT_GT(model->damaged, 0);
	EXPECT_EQ(2000, model->read + model->damaged);
}

TEST(a_batch_with_any_change_is_refused)
{
	for (int round = 0; round < 2000; round++) {
		struct batch batch = { below(1 << 30), 1 + below(1 << 30), .stamp = { 1, 50, -3 } };
		struct buffer bytes = {};
		struct batch back;

		for (unsigned int i = 1 + below(5); i; i--)
			batch_add(&batch, 50 + below(1000), NULL, 0, text, below(200));
		batch_encode(&batch, &bytes);
		ASSERT_TRUE(batch_decode(&back, buffer_data(&bytes), bytes.len));
		ASSERT_EQ(0, memcmp(&back, &batch, offsetof(struct batch, records)));
		ASSERT_EQ(batch.records.len, back.records.len);
		ASSERT_FALSE(batch_decode(&back, buffer_data(&bytes), below(bytes.len)));
		((uint8_t *)bytes.memory)[below(bytes.len)] ^= 1 + below(255);
		ASSERT_FALSE(batch_decode(&back, buffer_data(&bytes), bytes.len));
		buffer_clear(&bytes);
		buffer_clear(&batch.records);
	}
}

TEST_HARNESS_MAIN
