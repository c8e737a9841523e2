/* SPDX-License-Identifier: MIT */
/*
 * Fetches a package, whose pieces the broker keeps, into a file in the spool's folder. The file's
 * length says how far an earlier transfer has come. One runs at a time.
 */
#ifndef VYOMA_LINK_FLEET_TRANSFER_H
#define VYOMA_LINK_FLEET_TRANSFER_H

#include "link/fleet/agent.h"

/* @ended is called from the loop. After a failure, the operator and the log have been told why. */
void transfer_init(const char *spool_dir, void (*ended)(bool whole));

void transfer_start(const struct parcel *parcel, bool from_scratch);

/* The file stays. */
void transfer_cancel(void);

/* Tells the operator and the log that this package will not be tried again for now. */
void transfer_tell_problem(const struct parcel *parcel, const char *problem);

/* Removes the file of this package; or, with @others, the files of all the rest. */
void transfer_remove(const char *sha256, bool others);

#endif
