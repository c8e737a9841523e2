# SPDX-License-Identifier: MIT
# Included by the Makefile at the top, before the link's: so the list of sources is expanded late.

PROGRAMS += vyoma-fleet
vyoma-fleet.sources = $(call sources,userspace/fleet) $(LINK_BROKER_SOURCES) \
	userspace/ctl/view/print.c userspace/pack/secret.c
vyoma-fleet.libraries := libmosquitto openssl
