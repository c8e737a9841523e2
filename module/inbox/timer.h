/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_TIMER_H
#define VYOMA_INBOX_TIMER_H

#include "core/app.h"

/* The first three are for the app's writer, one at a time. */
int vyoma_timer_set(struct vyoma_app *app, const char *tag, size_t len, u32 ms, bool repeats);
void vyoma_timer_cancel(struct vyoma_app *app, const char *tag, size_t len);
void vyoma_timers_cancel(struct vyoma_app *app);

unsigned int vyoma_timers_count(struct vyoma_app *app);
void vyoma_timer_read(struct vyoma_app *app, struct vyoma_chunk *line);

#endif
