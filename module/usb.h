/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_USB_H
#define VYOMA_USB_H

int vyoma_usb_init(void);
void vyoma_usb_exit(void);

#endif
