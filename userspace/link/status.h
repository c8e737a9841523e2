/* SPDX-License-Identifier: MIT */
/* status.json, which Documentation/link-spool.rst describes. */
#ifndef VYOMA_LINK_STATUS_H
#define VYOMA_LINK_STATUS_H

/* From now on, the file in @folder follows each change within a second. */
void status_start(const char *folder);

/* Writes it now. */
void status_write(void);

#endif
