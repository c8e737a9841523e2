/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_COMMANDS_FLEET_H
#define VYOMACTL_COMMANDS_FLEET_H

/* Hands the whole command line to vyoma-fleet, which has options of its own. */
__attribute__((noreturn)) void become_fleet(char **argv);

#endif
