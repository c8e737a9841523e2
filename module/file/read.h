/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_FILE_READ_H
#define VYOMA_FILE_READ_H

#include <linux/uio.h>

#include "core/endpoint.h"

ssize_t vyoma_read(struct vyoma_endpoint *ep, struct iov_iter *to, bool nowait, bool *plain);
__poll_t vyoma_read_poll(struct vyoma_endpoint *ep);

#endif
