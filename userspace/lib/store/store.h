/* SPDX-License-Identifier: MIT */
/*
 * The store of packages. @state and @config are the daemon's folders. A power cut or a
 * full disk at any point leaves the old state or the new. An install goes:
 *
 *   vyomactl:  identify, lock, add, (the command), unlock
 *   vyomad:    load, write
 */
#ifndef VYOMA_STORE_H
#define VYOMA_STORE_H

#include "lib/base/spec.h"
#include "lib/config/package.h"

/* Where an app finds the other files of its package. */
#define VYOMA_PACKAGE_MOUNT "/package"

/* What stands in for a record that cannot be read. */
enum vyoma_damage {
	VYOMA_DAMAGE_NONE,
	VYOMA_DAMAGE_COPY_USED,
	VYOMA_DAMAGE_GUESSED, /* from the versions that are stored */
};

/* The record of a package: versions, or "" for none. */
struct vyoma_installed {
	char current[VYOMA_VERSION_SIZE];
	char previous[VYOMA_VERSION_SIZE];
	char trial[VYOMA_VERSION_SIZE]; /* counts for nothing after a power cut */
	enum vyoma_damage damage; /* as it was read */
};

/* All empty if it is not installed, and after a failure. */
int vyoma_store_read(const char *state, const struct vyoma_name *name,
		     struct vyoma_installed *installed);

/* Fails if @version is older than the installed one. */
int vyoma_installed_allows(const struct vyoma_installed *installed, const struct vyoma_name *name,
			   const char *version);

/* Atomic and durable, for one writer at a time. An empty record needs no room on the disk. */
int vyoma_store_write(const char *state, const struct vyoma_name *name,
		      const struct vyoma_installed *installed);

/* Writes the record, its copy and the store's format again, unless all are as they should be. */
int vyoma_store_mend(const char *state, const struct vyoma_name *name, enum vyoma_damage *damage);

/* Adds the names that have a current version, sorted; and those whose record cannot be read. */
int vyoma_store_list(const char *state, struct vyoma_strings *names);

/*
 * Waits until @deadline, which may be VYOMA_NEVER, for the lock of one package. Returns
 * a descriptor, or -EWOULDBLOCK. While it is held, nobody prunes that package.
 */
int vyoma_store_lock(const char *state, const struct vyoma_name *name, int64_t deadline);

/* Prunes, since others could not meanwhile, and closes @lock. An exit only frees the lock. */
int vyoma_store_unlock(const char *state, const struct vyoma_name *name, int lock);

/*
 * Removes leftovers, and versions that the record does not name: of one package, or of
 * all if @name is NULL. It passes over one that is locked, and never waits.
 */
int vyoma_store_prune(const char *state, const struct vyoma_name *name);

/*
 * Checks a stored version's signature against today's key, and its manifest, but no other file.
 * It fills an empty @spec with what the manifest requests: see vyoma_grants_apply(). @spec needs
 * clearing either way, and *@notice, if it is set, is to be shown and freed. -ENOENT: that
 * version is not stored.
 */
int vyoma_store_load(struct vyoma_spec *spec, const char *state, const char *config,
		     const struct vyoma_package_id *id, char **notice);

/* Hashes all the files in the folder of such a spec, which takes long for a large package. */
int vyoma_store_check_files(const char *folder);

/* The rest run vyoma-pack, which lies beside the calling program, and wait for it. */

/* Checks the signature of a .vpk file, but not yet its files. It writes nothing. */
int vyoma_store_identify(const char *config, const char *file, struct vyoma_package_id *id);

/* What a .vpk file claims to be, for a machine that lacks its publisher's key. */
int vyoma_store_peek(const char *file, struct vyoma_package_id *id);

/*
 * Checks all of a .vpk file, stores it, and sets @id. It changes no record, so the caller
 * holds the package's lock until the record names the version. Adding it again mends a
 * damaged copy. -EEXIST: the record names this version, and that has other contents.
 */
int vyoma_store_add(const char *state, const char *config, const char *file,
		    struct vyoma_package_id *id);

/* The program that does the work on keys and archives. */
#define VYOMA_PACK "vyoma-pack"

/* For the store's own files: the folder of a package, to be freed; and making it, durably. */
char *vyoma_store_folder(const char *state, const struct vyoma_name *name);
int vyoma_store_prepare(const char *state, const struct vyoma_name *name);
bool vyoma_installed_has(const struct vyoma_installed *installed, const char *version);

#endif
