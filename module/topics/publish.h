/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_TOPICS_PUBLISH_H
#define VYOMA_TOPICS_PUBLISH_H

#include "core/endpoint.h"

int vyoma_topics_address(struct vyoma_audience *audience, struct vyoma_app *app,
			 const struct vyoma_name *target, struct vyoma_chunk *to_keep);

#endif
