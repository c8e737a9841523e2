// SPDX-License-Identifier: MIT

#include <sodium.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/files.h"
#include "run/code/stamp.h"

struct stamp {
	uint64_t sum;
	bool too_new;
};

/* A file's times move in ticks of the kernel's clock, or on some disks in steps of 2 s. */
static bool is_too_new(const struct timespec *time)
{
	struct timespec now;
	int64_t age_ms;

	clock_gettime(CLOCK_REALTIME, &now);
	age_ms = (now.tv_sec - time->tv_sec) * INT64_C(1000) +
		 (now.tv_nsec - time->tv_nsec) / 1000000;
	return llabs(age_ms) < (time->tv_nsec ? 20 : 2000);
}

/* Nobody can set a ctime back, and it moves with each write, rename or change of mode. */
static void add(struct stamp *stamp, const struct stat *st)
{
	static const unsigned char key[crypto_shorthash_KEYBYTES];
	uint64_t facts[] = { stamp->sum,  st->st_dev,	      st->st_ino,
			     st->st_size, st->st_ctim.tv_sec, st->st_ctim.tv_nsec };

	crypto_shorthash((unsigned char *)&stamp->sum, (unsigned char *)facts, sizeof(facts), key);
	stamp->too_new |= is_too_new(&st->st_ctim);
}

static int add_entry(const FTSENT *entry, const char *path, void *stamp)
{
	add(stamp, entry->fts_statp);
	return 0;
}

uint64_t stamp_of(const struct vyoma_spec *spec)
{
	struct stamp stamp = {};
	struct stat st;

	if (stat(spec->program, &st))
		return 0;
	add(&stamp, &st);
	if (spec->packaged && vyoma_walk(spec->folder, add_entry, &stamp))
		return 0;
	return stamp.too_new ? 0 : stamp.sum;
}
