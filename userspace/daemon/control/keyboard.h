/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_CONTROL_KEYBOARD_H
#define VYOMAD_CONTROL_KEYBOARD_H

#include "lib/config/boot.h"

struct xkb_keymap;

int keyboard_prepare(struct xkb_keymap **keymap, const struct vyoma_boot *boot);
void keyboard_discard(struct xkb_keymap *keymap);
void keyboard_set(struct xkb_keymap *keymap);
int keyboard_fd(void);
void keyboard_read(void);

#endif
