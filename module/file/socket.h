/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_FILE_SOCKET_H
#define VYOMA_FILE_SOCKET_H

#include <linux/vyoma.h>

int vyoma_socket_confine(const struct vyoma_confine *args);
int vyoma_socket_has_port(int fd);

#endif
