/* SPDX-License-Identifier: MIT */
/*
 * A record is stamped with the time since boot, and gets its date when it is read. So the date is
 * right even if the clock was set only after the record was made.
 */
#ifndef VYOMA_LINK_CLOCK_H
#define VYOMA_LINK_CLOCK_H

#include "link/spool/batch.h"

/* @was_set is called whenever the clock has been set. */
void clock_start(void (*was_set)(void));

struct stamp clock_stamp(void);

/* Since 1970, by the best that is known of that boot. */
int64_t clock_date_ms(const struct stamp *stamp);

/* On this boot's CLOCK_BOOTTIME, and so negative for an earlier boot. */
int64_t clock_since_boot_ms(const struct stamp *stamp);

/* Saves the date of this boot, for records that will leave after the next. */
void clock_save(void);

#endif
