/* SPDX-License-Identifier: MIT */
/* The ioctls of /dev/vyoma, with a sentence for each way they fail. */
#ifndef VYOMA_LIB_ENDPOINT_H
#define VYOMA_LIB_ENDPOINT_H

#include "lib/base/spec.h"

int vyoma_endpoint_refused(void);
int vyoma_endpoint_open(void);
int vyoma_endpoint_open_tool(void);
int vyoma_endpoint_open_tool_with(const struct vyoma_spec *spec);
int vyoma_endpoint_runner(int endpoint);
int vyoma_endpoint_reopen(int endpoint);
int vyoma_endpoint_grant(int endpoint, const struct vyoma_spec *spec);
int vyoma_endpoint_register(int endpoint, const struct vyoma_spec *spec);
int vyoma_endpoint_end(int endpoint, uint32_t flags);

/* These need an endpoint that is not sealed. */
int vyoma_endpoint_status(int endpoint, const char *name, struct vyoma_status *status);
int vyoma_endpoint_next(int endpoint, struct vyoma_status *status);
int vyoma_endpoint_usage(int endpoint, const char *name, struct vyoma_usage *usage);
int vyoma_endpoint_subscriptions(int endpoint, const char *name, struct vyoma_strings *patterns);
int vyoma_endpoint_next_kept(int endpoint, struct vyoma_kept *kept, void *text);
int vyoma_endpoint_control(int endpoint, const char *name, struct vyoma_control control);
int vyoma_endpoint_wait(int endpoint, const char *name, uint64_t id, enum vyoma_state state,
			int64_t deadline);

#endif
