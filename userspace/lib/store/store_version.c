// SPDX-License-Identifier: MIT
/* A version's way into the store and out of it. Both ways make the same checks. */

#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/config/manifest.h"
#include "lib/store/contents.h"
#include "lib/store/store.h"

#define FRESH ".add-"
#define INSTALL_AGAIN "install its .vpk file again"

/* It prints the id, or else a sentence, and exits with the errno. */
static int run_pack(char *const argv[], struct vyoma_package_id *id)
{
	__cleanup(freep) char *program = vyoma_sibling(VYOMA_PACK);
	posix_spawn_file_actions_t files;
	int ends[2], status, err;
	char said[1024] = "";
	size_t len = 0;
	ssize_t more;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return vyoma_fail(errno, "cannot run %s: %m", program);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
	err = posix_spawn(&pid, program, &files, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&files);
	close(ends[1]);
	while ((more = TEMP_FAILURE_RETRY(read(ends[0], said + len, sizeof(said) - 1 - len))) > 0)
		len += more;
	close(ends[0]);
	if (err)
		return vyoma_fail(err, "cannot run %s: %s: install it beside this program", program,
				  strerror(err));
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return vyoma_fail(errno, "cannot wait for %s: %m", program);
	if (!WIFEXITED(status) || !len)
		return vyoma_fail(EIO, "%s ended with no answer: try again", program);
	return status ? vyoma_fail(WEXITSTATUS(status), "%s", said) :
			vyoma_parse_package_id(id, said);
}

int vyoma_store_identify(const char *config, const char *file, struct vyoma_package_id *id)
{
	return run_pack((char *[]){ "vyoma-pack", "identify", (char *)file, (char *)config, NULL },
			id);
}

int vyoma_store_peek(const char *file, struct vyoma_package_id *id)
{
	return run_pack((char *[]){ "vyoma-pack", "peek", (char *)file, NULL }, id);
}

/* Of the files it checks the manifest alone, unless it is a @fresh copy, which has yet to be stored. */
static int check_version(struct vyoma_spec *spec, const char *folder, const char *config,
			 const struct vyoma_package_id *id, bool fresh, char **notice)
{
	const char *advice = fresh ? VYOMA_GET_AGAIN : INSTALL_AGAIN;
	__cleanup(vyoma_contents_clear) struct vyoma_contents contents = {};
	int err;

	if (vyoma_contents_load(&contents, folder))
		return vyoma_fail(EBADMSG, "its signed list cannot be read (%s): %s", vyoma_error(),
				  advice);
	err = vyoma_contents_verify(&contents, config);
	if (err)
		return err;
	if (!vyoma_package_id_equal(&contents.id, id))
		return vyoma_fail(EBADMSG, "it holds %s %s instead: %s", contents.id.name.text,
				  contents.id.version, advice);
	if (fresh ? vyoma_contents_check_folder(&contents, folder) :
		    vyoma_contents_check_file(vyoma_contents_find(&contents, VYOMA_MANIFEST),
					      folder))
		return vyoma_fail(EBADMSG, "%s: %s", vyoma_error(), advice);
	err = vyoma_manifest_load_packaged(spec, folder, notice) ?:
		      vyoma_contents_bind(&contents, spec);
	/* The manifest is as it was signed, so the true cause is most likely a missing file. */
	if (err && vyoma_contents_check_folder(&contents, folder))
		return vyoma_fail(EBADMSG, "%s: %s", vyoma_error(), advice);
	if (!err && contents.count > 2)
		vyoma_spec_mount(spec, spec->folder, VYOMA_PACKAGE_MOUNT, true);
	return err;
}

int vyoma_store_load(struct vyoma_spec *spec, const char *state, const char *config,
		     const struct vyoma_package_id *id, char **notice)
{
	__cleanup(freep) char *package = vyoma_store_folder(state, &id->name);
	__cleanup(freep) char *folder = vyoma_format("%s/%s", package, id->version);
	char version[VYOMA_VERSION_SIZE];
	struct vyoma_installed installed;
	int err = vyoma_parse_version(version, id->version);

	*notice = NULL;
	/* Only for the check of the store's format. */
	if (!err && vyoma_store_read(state, &id->name, &installed) == -EPROTONOSUPPORT)
		err = -EPROTONOSUPPORT;
	if (err)
		return err;
	if (access(folder, F_OK) && errno == ENOENT)
		return vyoma_fail(ENOENT, "%s %s is not in the store: install its .vpk file",
				  id->name.text, version);
	err = check_version(spec, folder, config, id, false, notice);
	if (err)
		return vyoma_fail(-err, "the stored copy of %s %s: %s", id->name.text, version,
				  vyoma_error());
	return 0;
}

int vyoma_store_check_files(const char *folder)
{
	__cleanup(vyoma_contents_clear) struct vyoma_contents contents = {};

	if (vyoma_contents_load(&contents, folder) ?:
						     vyoma_contents_check_folder(&contents, folder))
		return vyoma_fail(EBADMSG, "the stored copy of %s %s: %s: " INSTALL_AGAIN,
				  contents.id.name.text, contents.id.version, vyoma_error());
	return 0;
}

static int sync_entry(const FTSENT *entry, const char *path, void *unused)
{
	return vyoma_sync(entry->fts_path);
}

static int move(const char *from, const char *to, const char *folder)
{
	return rename(from, to) ? vyoma_cannot_write(to) : vyoma_sync(folder);
}

/* Makes the checked copy in @fresh the stored one. */
static int place(const char *fresh, const char *package, const char *config,
		 const struct vyoma_package_id *id, bool recorded)
{
	__cleanup(freep) char *folder = vyoma_format("%s/%s", package, id->version);
	__cleanup(freep) char *from = vyoma_format("%s/" VYOMA_CONTENTS_SIGNATURE, fresh);
	__cleanup(freep) char *to = vyoma_format("%s/" VYOMA_CONTENTS_SIGNATURE, folder);
	__cleanup(vyoma_contents_clear) struct vyoma_contents old = {}, new = {};
	int err = vyoma_contents_load(&new, fresh);

	if (err)
		return err;
	if (recorded && !vyoma_contents_load(&old, folder) && vyoma_package_id_equal(&old.id, id)) {
		bool whole = !vyoma_contents_check_folder(&old, folder);
		bool same = !strcmp(old.text.data, new.text.data);

		/* A running app keeps its files. The signature may be by a new key. */
		if (same && whole)
			return vyoma_sync(from) ?: move(from, to, folder);
		/* A list that neither its files nor its signature bear out is only damaged. */
		if (!same && (whole || !vyoma_contents_verify(&old, config)))
			return vyoma_fail(
				EEXIST,
				"%s %s is installed with other contents: give this one a new version",
				id->name.text, id->version);
	}
	/* What is removed here could not have run, or is named by no record. */
	err = vyoma_walk(fresh, sync_entry, NULL) ?: vyoma_sync(fresh);
	return err ?: vyoma_remove_tree(folder) ?: move(fresh, folder, package);
}

static int unpack(const char *fresh, const char *config, const char *file,
		  const struct vyoma_package_id *id)
{
	char *argv[] = {
		"vyoma-pack", "unpack", (char *)file, (char *)config, (char *)fresh, NULL
	};
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};
	__cleanup(freep) char *notice = NULL;
	int err = run_pack(argv, &(struct vyoma_package_id){});
	const char *why;

	if (err)
		return err;
	err = check_version(&spec, fresh, config, id, true, &notice);
	if (!err)
		return 0;
	/* A manifest is blamed by its path, but this folder is about to go. */
	why = vyoma_error();
	if (!strncmp(why, fresh, strlen(fresh)))
		why += strlen(fresh) + 1;
	return vyoma_fail(-err, "%s: %s", file, why);
}

static int remove_leftover(const FTSENT *entry, const char *path, void *unused)
{
	if (!strncmp(path, FRESH, strlen(FRESH)))
		vyoma_remove_tree(entry->fts_path);
	return VYOMA_WALK_SKIP;
}

int vyoma_store_add(const char *state, const char *config, const char *file,
		    struct vyoma_package_id *id)
{
	__cleanup(freep) char *package = NULL, *fresh = NULL, *why = NULL;
	struct vyoma_installed installed;
	int err = vyoma_store_identify(config, file, id);

	err = err ?: vyoma_store_prepare(state, &id->name);
	err = err ?: vyoma_store_read(state, &id->name, &installed);
	if (err)
		return err;
	package = vyoma_store_folder(state, &id->name);
	/* They may be what fills the disk. */
	vyoma_walk(package, remove_leftover, NULL);
	fresh = vyoma_format("%s/" FRESH "XXXXXX", package);
	if (!mkdtemp(fresh))
		return vyoma_cannot_write(package);
	err = chmod(fresh, 0755) ? vyoma_cannot_write(fresh) : unpack(fresh, config, file, id);
	err = err   ?:
		      place(fresh, package, config, id,
			    vyoma_installed_has(&installed, id->version));
	why = vyoma_need(strdup(vyoma_error()));
	vyoma_remove_tree(fresh);
	return err ? vyoma_fail(-err, "%s", why) : 0;
}
