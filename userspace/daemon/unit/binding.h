/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_BINDING_H
#define VYOMAD_UNIT_BINDING_H

#include "lib/config/boot.h"
#include "lib/devices/devices.h"

/* How far the journal has followed a driver since its device came. */
struct journal_state {
	bool attached; /* is on record */
	bool ran; /* so the next start is a restart */
	bool failed; /* and that is not on record yet */
	bool refused; /* and that is on record */
	bool remembered; /* from the daemon before us, and not taken up yet */
};

/* A device that is there, and the row that it matches. */
struct binding {
	struct binding *next;
	struct vyoma_row *row; /* NULL for one that is only remembered */
	struct vyoma_usb_entry device;
	char *serial;
	char *node;
	ino_t node_inode;
	char *identity; /* changes if the device or its node goes and comes back */
	struct vyoma_name name; /* of its driver */
	struct unit *unit; /* that driver; if it can have none, the problem says why */
	char *problem;
	bool refused; /* the problem is one that no wait will mend */
	bool driver_died; /* since the devices were last looked at */
	struct journal_state journal;
};

#endif
