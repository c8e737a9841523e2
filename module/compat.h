/* SPDX-License-Identifier: GPL-2.0 */
/* All that depends on the kernel's version or configuration. */
#ifndef VYOMA_COMPAT_H
#define VYOMA_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0) || LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
#error "Vyoma supports Linux 6.12: set KDIR to its headers"
#endif

#ifndef CONFIG_TRACEPOINTS
#error "Vyoma learns of deaths from tracepoints: enable CONFIG_FTRACE and a tracer"
#endif

#ifdef CONFIG_PREEMPT_RT
#error "Vyoma takes spinlocks in tracepoints, which PREEMPT_RT forbids"
#endif

#endif
