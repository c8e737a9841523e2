# SPDX-License-Identifier: GPL-2.0
obj-m := vyoma.o
vyoma-y := $(addprefix module/, main.o endpoint.o ioctl.o terminal.o app.o names.o split.o \
	route.o chunk.o inbox.o reader.o stall.o builtin.o watch.o death.o usb.o events.o sysfs.o)

ccflags-y := -I$(src)/include/uapi -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
