/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_NAMES_HANDOVER_H
#define VYOMA_NAMES_HANDOVER_H

#include "core/endpoint.h"

/* An heir's messages, which route/defer.c keeps until it has taken over. Its endpoint owns it. */
struct vyoma_deferral {
	struct vyoma_endpoint *ep;
	struct work_struct work;
	bool released;

	struct mutex lock; /* guards all below, and keeps the messages in order */
	struct list_head messages;
	size_t bytes;
	struct mem_cgroup *memcg; /* the writer's, which pays for the sending too */
};

struct vyoma_handover *vyoma_handover_new(struct vyoma_app *heir, struct vyoma_deferral *deferral);
void vyoma_handover_free(struct vyoma_handover *handover);
void vyoma_handover_unhook(struct vyoma_app *heir);

/* Under vyoma_names_lock. */
int vyoma_handover_enter(struct vyoma_entry *entry, struct vyoma_handover *handover,
			 struct vyoma_app *app, struct vyoma_app *holder);
struct vyoma_app *vyoma_handover_other(const struct vyoma_entry *entry);
void vyoma_handover_died(struct vyoma_app *app);
void vyoma_handover_discard(struct vyoma_entry *entry);
void vyoma_handover_status(const struct vyoma_entry *entry, struct vyoma_status *status);

/* The supervisor's part. */
struct vyoma_app *vyoma_handover_find_other(const struct vyoma_app *app);
int vyoma_handover_offer(struct vyoma_app *old, unsigned long timeout);
int vyoma_handover_forget(const struct vyoma_name *name);

/* The old version's part. */
void vyoma_handover_spoil(struct vyoma_endpoint *ep);
int vyoma_handover_state(struct vyoma_endpoint *ep, const char *text, size_t len);
int vyoma_handover_done(struct vyoma_endpoint *ep);

#endif
