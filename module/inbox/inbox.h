/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_INBOX_H
#define VYOMA_INBOX_INBOX_H

#include "core/app.h"

int vyoma_inbox_post(struct vyoma_app *to, const struct vyoma_line *line);
void vyoma_inbox_tell(struct vyoma_app *to, const char *text, size_t len, gfp_t gfp);
struct vyoma_chunk *vyoma_inbox_chunk(struct vyoma_app *to, struct vyoma_app *sender,
				      enum vyoma_kind kind, size_t size);
int vyoma_inbox_place(struct vyoma_app *to, struct vyoma_chunk *chunk, struct vyoma_stream *stream);
int vyoma_inbox_can_take(struct vyoma_app *to);

#endif
