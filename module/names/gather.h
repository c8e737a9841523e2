/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_NAMES_GATHER_H
#define VYOMA_NAMES_GATHER_H

#include "core/endpoint.h"

int vyoma_names_gather(struct vyoma_endpoint *ep);

#endif
