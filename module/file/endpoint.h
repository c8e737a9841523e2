/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_FILE_ENDPOINT_H
#define VYOMA_FILE_ENDPOINT_H

#include "core/endpoint.h"

struct vyoma_endpoint *vyoma_endpoint_new(void);
void vyoma_endpoint_free(struct vyoma_endpoint *ep);
void vyoma_endpoint_put(struct vyoma_endpoint *ep);
int vyoma_endpoint_reopen(struct file *file);

#endif
