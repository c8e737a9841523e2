/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LOG_COLOUR_H
#define VYOMA_LOG_COLOUR_H

#include <stddef.h>

/* Removes the ANSI colour (SGR) sequences from @text, and returns its new length. */
size_t vyoma_strip_colour(char *text, size_t len);

#endif
