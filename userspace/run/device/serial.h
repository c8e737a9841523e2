/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_SERIAL_H
#define VYOMA_RUN_SERIAL_H

#include "lib/base/spec.h"

/* Returns 1 if that has changed the port's settings, 0 if not, or an error. */
int serial_set_up(int fd, const struct vyoma_link *link);

/* Sets DTR and RTS, if the row gives them. serial_set_up() does so too. */
int serial_set_modem_lines(int fd, const struct vyoma_link *link);

/* Keeps other programs from opening the port, and root's from changing its settings. */
void serial_guard(int fd, bool on);

/* Lets DTR and RTS fall at the close, if they would have when the port was first set up. */
void serial_hang_up_at_close(int fd);

void serial_drain(int fd);
void serial_discard_input(int fd);
void serial_discard_output(int fd);

#endif
