/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_REMOTE_H
#define VYOMA_ROUTE_REMOTE_H

#include "core/endpoint.h"

struct vyoma_app *vyoma_remote_find(struct vyoma_endpoint *link, const struct vyoma_name *address);
void vyoma_remotes_free(struct vyoma_remotes *remotes);

#endif
