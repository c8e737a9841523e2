/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_FILE_TOPICS_H
#define VYOMA_FILE_TOPICS_H

#include <linux/fs.h>

long vyoma_ioctl_grant(struct file *file, void __user *arg);
long vyoma_ioctl_usage(void __user *arg);
long vyoma_ioctl_kept(void __user *arg);

#endif
