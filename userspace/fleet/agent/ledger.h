/* SPDX-License-Identifier: MIT */
/*
 * The box's record of upgrades and their tickets, on disk where only root can write. A ticket is
 * random and is replaced when it is used, so no command works twice, whatever any clock says.
 */
#ifndef VYOMA_FLEET_LEDGER_H
#define VYOMA_FLEET_LEDGER_H

#include "fleet/format/report.h"

void ledger_open(void);

/* Returns the path of a file in the ledger's folder, to be freed. */
char *ledger_path(const char *file);

/* Why the box can take no upgrade just now; or NULL. */
const char *ledger_problem(void);

/* The ticket of the packages that have no record. */
const char *ledger_first_ticket(void);

/* All the records, by package. They stay the ledger's. */
json_t *ledger_records(void);

bool ledger_get(const char *package, struct upgrade_record *record);

/* Whether an upgrade of @package may have this ticket, which may be empty. */
bool ledger_accepts(const char *package, const char *ticket);

/* It is on the disk when this returns. If that fails, this process alone remembers it. */
int ledger_set(const char *package, const struct upgrade_record *record);

#endif
