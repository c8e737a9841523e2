/* SPDX-License-Identifier: MIT */
/* What boot.c and the files boot_*.c share. */
#ifndef VYOMA_BOOT_PARTS_H
#define VYOMA_BOOT_PARTS_H

#include "lib/config/boot.h"

/* The manifests that the rows have named so far. Zeroed, it has none. */
struct vyoma_manifests {
	void *tree;
	size_t copied; /* bytes that the rows have taken from them */
};

/* Fills an empty @spec. A file is read, and its notice is added, only once. */
int vyoma_manifests_load(struct vyoma_manifests *manifests, struct vyoma_spec *spec,
			 const char *path, struct vyoma_strings *notices);
void vyoma_manifests_clear(struct vyoma_manifests *manifests);

int vyoma_row_read(struct vyoma_row *row, struct vyoma_config *config,
		   const struct vyoma_toml *table, struct vyoma_manifests *manifests,
		   struct vyoma_strings *notices);

/* Reads [link]. A file that it names, and that is of no use, only adds to @problems. */
int vyoma_link_row_read(struct vyoma_row *row, struct vyoma_config *config,
			const struct vyoma_toml *table, struct vyoma_strings *problems);

/* Adds the files of boot.d to @files, in order, each as "boot.d/NAME". */
int vyoma_boot_list(struct vyoma_boot *boot, const char *folder, struct vyoma_strings *files);
void vyoma_boot_sort(struct vyoma_boot *boot);
void vyoma_boot_leave_out(struct vyoma_boot *boot, struct vyoma_row *row);

#endif
