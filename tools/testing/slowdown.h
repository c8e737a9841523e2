/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_TEST_SLOWDOWN_H
#define VYOMA_TEST_SLOWDOWN_H

/* How many times slower this kernel is than a stock one: 1, except on the debug kernel. */
int slowdown(void);

#endif
