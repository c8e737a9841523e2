/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_LOADER_H
#define VYOMA_RUN_LOADER_H

#include "run/base/run.h"

/* The runner's handle on its loader. */
struct loader {
	pid_t pid; /* 0 if there is none */
	int channel; /* or -1 */
};

/*
 * What a loader has to say: that an instance has been forked, or a note for its log. With neither,
 * it says that the app now listens on its port, and loader_read() passes that on to the kernel.
 */
struct loader_news {
	pid_t instance;
	char note[1024];
};

/* How a loader exits whose work is out of date, so that a new one has to do it again. */
#define EXIT_STALE 126

/* The loader keeps the caller's blocked signals. Its instances get the mask of @run. */
void loader_start(struct loader *loader, struct run *run);

/* Asks for an instance on @endpoint, which becomes the caller's child. @errors is its stderr. */
void loader_ask(const struct loader *loader, int endpoint, int errors);

/* Waits for news. Returns false once the loader has ended. */
bool loader_read(const struct loader *loader, const struct run *run, struct loader_news *news);

/* Ends the loader, if it has not ended, and returns its status as waitpid() has it. */
int loader_stop(struct loader *loader, const struct vyoma_spec *spec);

#endif
