/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_NAMES_WATCH_H
#define VYOMA_NAMES_WATCH_H

#include "core/endpoint.h"

int vyoma_watch_add(struct vyoma_endpoint *ep, const struct vyoma_name *name);
void vyoma_watch_clear(struct vyoma_endpoint *ep);
void vyoma_watch_announce(const struct vyoma_entry *entry);

#endif
