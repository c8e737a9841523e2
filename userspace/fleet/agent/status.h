/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_FLEET_AGENT_STATUS_H
#define VYOMA_FLEET_AGENT_STATUS_H

/* Has the link publish the box's status, and a stop for each roll-out that has failed here. */
void status_tell(void);

#endif
