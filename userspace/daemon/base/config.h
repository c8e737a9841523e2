/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_BASE_CONFIG_H
#define VYOMAD_BASE_CONFIG_H

#include "lib/config/boot.h"

int config_load_at_boot(struct vyoma_boot *boot);
int config_load_again(struct vyoma_boot *boot);
void config_use(const struct vyoma_boot *boot);
bool config_is_faulty(void);
bool config_save_copy(void);

#endif
