/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_FILTER_H
#define VYOMA_RUN_FILTER_H

#include "lib/base/spec.h"

/* Above this are MPTCP and SCTP, which can listen, and which Landlock does not take for TCP. */
#define FILTER_PROTOCOL_MAX 58

/* The bits of a socket's type, without its flags. */
#define FILTER_TYPE_MASK 0xf

/* What it has built serves any number of children. */
void filter_build(const struct vyoma_spec *spec);

/* Whether it refuses System V IPC and message queues, as the kernel has no namespace for them. */
bool filter_denies_ipc(void);

/* For a native app, returns the descriptor on which its refused calls wait for an answer. */
int filter_enter(const struct vyoma_spec *spec);

#endif
