/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_CALL_H
#define VYOMA_INBOX_CALL_H

#include "core/app.h"
#include "core/call.h"

struct vyoma_call *vyoma_call_new(struct vyoma_app *caller, const struct vyoma_head *head,
				  work_func_t settle);
void vyoma_call_put(struct vyoma_call *call);
void vyoma_call_end(struct vyoma_call *call);
void vyoma_call_fail(struct vyoma_call *call, const char *reason);
struct vyoma_call *vyoma_call_claim(struct vyoma_app *callee, u64 id, const struct vyoma_name *from,
				    bool inherited);

/* The longest line that tells of a failure. */
#define VYOMA_FAILURE_SIZE(tag_len) (sizeof(VYOMA_LINE_FAILED) + (tag_len) + 16)

/* Under the lock of the inbox. */
void vyoma_call_arrive(struct vyoma_app *callee, struct vyoma_chunk *request);
bool vyoma_call_goes_on(struct vyoma_call *call);
void vyoma_call_leave(struct vyoma_app *callee, struct vyoma_call *call);
void vyoma_call_read(struct vyoma_app *app, struct vyoma_chunk *chunk);
void vyoma_call_dropped(struct vyoma_app *app, struct vyoma_chunk *chunk, enum vyoma_drop reason);
void vyoma_calls_fail(struct vyoma_app *callee, const char *reason);
void vyoma_calls_move(struct vyoma_app *old, struct vyoma_app *heir);

#endif
