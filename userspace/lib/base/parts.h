/* SPDX-License-Identifier: MIT */
/* The parts that "make WITHOUT=PART" leaves out of a small image. */
#ifndef VYOMA_PARTS_H
#define VYOMA_PARTS_H

/* Fails if this build lacks @part. The error begins with @user, which is what needs it. */
int vyoma_part_needed(const char *part, const char *user);

#endif
