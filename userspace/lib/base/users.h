/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_USERS_H
#define VYOMA_USERS_H

#include <stdbool.h>
#include <sys/types.h>

/* Far above people, and the ranges that containers are given. The daemon's apps have two ranges. */
#define UID_RANGE 100000000
#define FIRST_WATCH_UID 1700000000
#define FIRST_BY_HAND_UID (FIRST_WATCH_UID + UID_RANGE)
#define FIRST_MANAGED_UID (FIRST_BY_HAND_UID + UID_RANGE)
#define MANAGED_UIDS (2 * UID_RANGE)

static inline bool is_app_user(uid_t uid)
{
	return uid >= FIRST_BY_HAND_UID && uid < FIRST_MANAGED_UID + MANAGED_UIDS;
}

#endif
