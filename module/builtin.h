/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_BUILTIN_H
#define VYOMA_BUILTIN_H

#include "endpoint.h"

void vyoma_builtin(struct vyoma_endpoint *ep, const char *text, size_t len);
__printf(2, 3) void vyoma_builtin_answer(struct vyoma_app *app, const char *format, ...);

#define vyoma_builtin_fail(app, format, ...) \
	vyoma_builtin_answer(app, VYOMA_LINE_ERROR format, ##__VA_ARGS__)

#endif
