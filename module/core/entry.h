/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_ENTRY_H
#define VYOMA_CORE_ENTRY_H

#include <linux/refcount.h>
#include <linux/slab.h>
#include <linux/vyoma_line.h>

/*
 * A name, and all that outlives the instances which bear it. The table of names holds a
 * reference while it has a holder or a watch, and so does each of those instances.
 */
struct vyoma_entry {
	refcount_t refs;
	struct vyoma_name name;
	struct rcu_head rcu;

	/* Written under vyoma_names_lock. */
	struct hlist_node by_name;
	struct vyoma_app __rcu *holder; /* the latest, running or dead; holds a reference */
	struct vyoma_handover *handover;
	struct hlist_head watches;
	struct vyoma_dead_list *dead_list; /* that it is on, while none of its instances runs */
	struct list_head by_death;
	struct vyoma_death death;
	u32 deaths;
	u64 lines_in, lines_out; /* of past instances; the present ones count their own */

	struct list_head kept; /* its topics' lines; under vyoma_topics_lock */
	u32 kept_count;

	atomic_long_t published, unheard, calls_made, calls_failed, calls_answered;

	/* By reason, less one: none is dropped for VYOMA_DROP_NONE. */
	atomic_long_t dropped_in[VYOMA_DROP_COUNT - 1];
	atomic_long_t dropped_out[VYOMA_DROP_COUNT - 1];
};

static inline void vyoma_entry_put(struct vyoma_entry *entry)
{
	if (entry && refcount_dec_and_test(&entry->refs))
		kfree_rcu(entry, rcu);
}

#endif
