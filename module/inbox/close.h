/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_CLOSE_H
#define VYOMA_INBOX_CLOSE_H

#include "core/app.h"
#include "core/call.h"

void vyoma_inbox_crashed(struct vyoma_app *app);
void vyoma_inbox_close(struct vyoma_app *app, enum vyoma_drop reason);
void vyoma_inbox_abandon(struct vyoma_app *app);
void vyoma_inbox_purge(struct vyoma_app *app);
void vyoma_inbox_withdraw(struct vyoma_app *sender);
void vyoma_inbox_expire(struct vyoma_call *call);

/* Under the lock of the inbox. */
void vyoma_inbox_drop_buffered(struct vyoma_app *app);
void vyoma_inbox_shut(struct vyoma_app *app, enum vyoma_drop reason);

#endif
