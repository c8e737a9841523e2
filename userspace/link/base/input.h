/* SPDX-License-Identifier: MIT */
/* The link's stdin, as whole lines. */
#ifndef VYOMA_LINK_INPUT_H
#define VYOMA_LINK_INPUT_H

#include "lib/base/util.h"

/* Begins to read, and keeps the lines until input_deliver(). SIGTERM and SIGINT end the input. */
void input_start(void);

/* @line gets each line without its newline, and @ended is called once, after the last. */
void input_deliver(void (*line)(const char *text, size_t len), void (*ended)(void));

void input_pause(bool paused);

#endif
