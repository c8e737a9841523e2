/* SPDX-License-Identifier: MIT */
/*
 * What the broker keeps for the upgrades of one package: the pieces of its files, and a command for
 * each box that is to have one. Each call that publishes may fail with -ENOTCONN.
 */
#ifndef VYOMA_FLEET_DEPOT_H
#define VYOMA_FLEET_DEPOT_H

#include "fleet/format/command.h"

/* Fills in the package, hash and size of @command. Call it before session_start(). */
int depot_open(struct command *command, const char *path);

/* Asks what is there. Each connection needs that once, and a session_flush() after it. */
void depot_follow(void);

/*
 * If a command for the file waits, and its roll-out has not failed, copies that id to @rollout.
 * A box hears only of failures under the id in its own command.
 */
void depot_join_rollout(char rollout[VYOMA_FLEET_ID_SIZE]);

/* Sends the pieces of the file that the broker lacks. */
int depot_send_file(void);

/* From now on, the broker's pieces of the file count as missing. */
void depot_distrust_file(void);

/* This replaces any earlier command for that box. */
int depot_post(const char *box, const char *command_text);
int depot_withdraw(const char *box);

/* Withdraws each command that names the file, whoever has posted it. */
int depot_withdraw_file(void);

/* Removes the pieces that no command names. With @keep_file, the file's stay. */
int depot_tidy(bool keep_file);

#endif
