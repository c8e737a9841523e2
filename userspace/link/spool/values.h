/* SPDX-License-Identifier: MIT */
/* For the spool itself: the table behind spool_get() and spool_set(). */
#ifndef VYOMA_LINK_VALUES_H
#define VYOMA_LINK_VALUES_H

#include "link/spool/store.h"

/* @changed is called at each change. */
void values_start(void (*changed)(void));

/* Takes the entry if it is a value's. */
void values_restore(const struct stored_entry *entry);

bool values_are_dirty(void);

/* Adds the changes to a commit. If that fails, values_unsave() has them added to the next. */
void values_save(struct job *job);
void values_unsave(const struct job *job);
void values_unsave_all(void);

#endif
