/* SPDX-License-Identifier: MIT */
/* The link's stdout, which never makes the loop wait. */
#ifndef VYOMA_LINK_OUTPUT_H
#define VYOMA_LINK_OUTPUT_H

#include "lib/base/util.h"

/*
 * Queues "@head@text\n". The caller has checked that neither has a line break. Nothing is dropped:
 * while much is waiting, the link stops reading from the broker.
 */
void output_line(const char *head, const char *text, size_t len);

/* The bytes that stdout has not taken yet. */
size_t output_waiting(void);

/* @written is called whenever stdout has taken some. */
void output_on_progress(void (*written)(void));

#endif
