// SPDX-License-Identifier: MIT
/* Tells a sender that all have a burst, by a way that costs every contender the same. */

#include <semaphore.h>
#include <stdatomic.h>

#include "bench.h"

struct tally {
	unsigned int members;
	atomic_uint count;
	sem_t all;
};

static struct tally *tally;

/* Comes before the members are forked. */
void tally_reset(unsigned int members)
{
	if (!tally)
		tally = share(sizeof(*tally));
	if (sem_init(&tally->all, 1, 0))
		err(1, "sem_init");
	tally->members = members;
	tally->count = 0;
}

void tally_check_in(void)
{
	if (atomic_fetch_add(&tally->count, 1) % tally->members == tally->members - 1)
		sem_post(&tally->all);
}

/* Returns once every member has checked in again. */
void tally_wait(void)
{
	sem_wait(&tally->all);
}
