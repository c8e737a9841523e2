/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_NAMES_TABLE_H
#define VYOMA_NAMES_TABLE_H

#include "core/app.h"

extern spinlock_t vyoma_names_lock;
extern atomic64_t vyoma_names_generation;

void vyoma_names_init(void);
struct vyoma_app *vyoma_names_find(const struct vyoma_name *name);
struct vyoma_app *vyoma_names_find_app(const struct vyoma_name *name);
struct vyoma_app *vyoma_names_find_heir(struct vyoma_app *app);
struct vyoma_app *vyoma_names_next(unsigned long *id);
unsigned int vyoma_names_running(unsigned long *id, struct vyoma_app **apps, unsigned int max);
int vyoma_names_wait(const struct vyoma_name *name, u64 id, enum vyoma_state state, long timeout);

/* For the other files of this folder. */
struct vyoma_entry *vyoma_entry_lookup(const struct vyoma_name *name);
struct vyoma_entry *vyoma_entry_lock(const struct vyoma_name *name);
void vyoma_entry_unlock(struct vyoma_entry *entry);
void vyoma_entry_prune(struct vyoma_entry *entry);
void vyoma_entry_set_holder(struct vyoma_entry *entry, struct vyoma_app *app);
struct vyoma_app *vyoma_names_next_running(unsigned long *id);
int vyoma_names_alloc_id(struct vyoma_app *app);
void vyoma_names_free_id(struct vyoma_app *app);
void vyoma_names_mark_gone(struct vyoma_app *app);
void vyoma_names_wake_waiters(void);
void vyoma_names_destroy(void);

static inline struct vyoma_app *vyoma_entry_holder(const struct vyoma_entry *entry)
{
	return rcu_dereference_protected(entry->holder, lockdep_is_held(&vyoma_names_lock));
}

#endif
