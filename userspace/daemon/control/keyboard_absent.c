// SPDX-License-Identifier: MIT
/* Takes the place of keyboard.c in a build WITHOUT=keyboard. */

#include "daemon/control/keyboard.h"

int keyboard_prepare(struct xkb_keymap **keymap, const struct vyoma_boot *boot)
{
	*keymap = NULL;
	return vyoma_boot_check_keyboard(boot);
}

void keyboard_discard(struct xkb_keymap *keymap)
{
}

void keyboard_set(struct xkb_keymap *keymap)
{
}

int keyboard_fd(void)
{
	return -1;
}

void keyboard_read(void)
{
}
