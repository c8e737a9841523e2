/* SPDX-License-Identifier: MIT */
/* Lines and calls between boxes. Documentation/link-messages.rst has the protocol. */
#ifndef VYOMA_LINK_LINES_H
#define VYOMA_LINK_LINES_H

#include "lib/config/link_settings.h"

/* For when the spool is open, in the turn of broker_start(). @settings must outlast the link. */
void lines_start(const struct vyoma_link_settings *settings);

/* Takes a line of stdin, without its newline. Returns false if it is of no kind that belongs here. */
bool lines_read(const char *line, size_t len);

/* For when stdin has ended, before the spool is closed. */
void lines_stop(void);

#endif
