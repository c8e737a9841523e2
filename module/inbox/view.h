/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_VIEW_H
#define VYOMA_INBOX_VIEW_H

#include "core/endpoint.h"

int vyoma_inbox_post_view(struct vyoma_member *member, const struct vyoma_line *line, bool follows);
size_t vyoma_inbox_screen(struct vyoma_app *app, struct vyoma_chunk *chunk);

typedef void vyoma_line_visitor(const struct vyoma_app *sender, const char *line, size_t size,
				void *data);

void vyoma_inbox_visit_topics(struct vyoma_app *app, vyoma_line_visitor *visit, void *data);
size_t vyoma_inbox_shed_kept(struct vyoma_app *app);
void vyoma_inbox_give_kept(struct vyoma_app *app, struct list_head *first, struct list_head *last);

#endif
