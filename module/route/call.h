/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_CALL_H
#define VYOMA_ROUTE_CALL_H

#include "core/endpoint.h"

int vyoma_call_send(struct vyoma_app *to, const struct vyoma_message *message,
		    const struct vyoma_line *line);
bool vyoma_call_answer(struct vyoma_endpoint *ep, const struct vyoma_head *head,
		       struct vyoma_line *line, bool live);
bool vyoma_call_reject(struct vyoma_app *callee, const struct vyoma_head *head, const char *reason);
int vyoma_message_refuse(struct vyoma_app *app, const struct vyoma_head *head,
			 enum vyoma_drop reason);

#endif
