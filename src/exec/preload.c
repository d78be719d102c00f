#include "exec/preload.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "exec/preload/layout.h"
#include "sys/executable.h"
#include "sys/file.h"
#include "util/strv.h"
#include "util/text.h"

/* The loader splits LD_PRELOAD at the first two and expands the third. Nothing escapes them. */
#define SEPARATORS " :"
#define UNSAFE SEPARATORS "$"

enum {
	INTERPRETERS_MOST = 4 /* as in the kernel */
};

char *preload_find(struct error *err)
{
	cleanup_free char *built = executable_beside_self(SPILL_LIBRARY);
	cleanup_free char *installed = executable_beside_self("../lib/shmrun/" SPILL_LIBRARY);
	const char *path = access(built, R_OK) == 0 ? built : installed;
	char *real = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;

	if (!real)
		error_set(err, errno, "%s", path);
	return real;
}

/* It goes last, since a sanitizer's runtime or an allocator may need to be first. */
static char *list_with(const char *library)
{
	const char *present = getenv("LD_PRELOAD");
	cleanup_strv struct strv before = { 0 }, after = { 0 };

	strv_split(&before, present ? present : "", SEPARATORS);
	strv_foreach(entry, &before)
		if (!text_equal(text_basename(entry), SPILL_LIBRARY))
			strv_add(&after, entry);
	strv_add(&after, library);
	return strv_join(&after, ":");
}

int preload_export(const char *library, const struct spill *spill, struct error *err)
{
	cleanup_free char *link = text_new("%s/" SPILL_LIBRARY, spill->outer);
	bool needs_link = strpbrk(library, UNSAFE);

	if (needs_link && strpbrk(link, UNSAFE))
		return error_set(
			err, 0,
			"LD_PRELOAD can hold no space, colon or $, and both %s and %s have one",
			spill->base.path, library);
	if (needs_link && symlink(library, link) < 0)
		return error_set(err, errno, "%s", spill->base.path);

	cleanup_free char *list = list_with(needs_link ? link : library);

	if (setenv(SPILL_VARIABLE, spill->inner, true) < 0 || setenv("LD_PRELOAD", list, true) < 0)
		return error_set(err, errno, "setenv");
	return 0;
}

bool preload_is_inherited(void)
{
	const char *list = getenv("LD_PRELOAD"), *inner = getenv(SPILL_VARIABLE);

	return list && strstr(list, SPILL_LIBRARY) && inner && access(inner, W_OK) == 0;
}

static bool is_static(int fd)
{
	ElfW(Ehdr) file;
	ElfW(Phdr) segment;

	if (pread(fd, &file, sizeof(file), 0) != sizeof(file) ||
	    memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_phentsize != sizeof(segment))
		return false;
	for (size_t i = 0; i < file.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment),
		          (off_t)(file.e_phoff + i * sizeof(segment))) != sizeof(segment) ||
		    segment.p_type == PT_INTERP)
			return false;
	return true;
}

/* Returns the program on a script's first line, which the caller frees; or NULL. */
static char *interpreter_of(int fd)
{
	char line[256] = "";
	const char *rest = pread(fd, line, sizeof(line) - 1, 0) > 0 ? text_after(line, "#!") : NULL;

	if (!rest)
		return NULL;
	rest += strspn(rest, " \t");
	return xstrndup(rest, strcspn(rest, " \t\n"));
}

const char *preload_obstacle(const char *command)
{
	cleanup_free char *path = executable_find(command, SEARCH_PATH);

	for (int depth = 0; path && depth <= INTERPRETERS_MOST; depth++) {
		struct stat status;
		cleanup_close int fd = file_open_regular(path, DROP_ERROR);
		char *interpreter = interpreter_of(fd);

		if (interpreter) {
			free(path);
			path = interpreter;
		} else if (stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID))) {
			return depth ? "has a setuid or setgid interpreter" : "is setuid or setgid";
		} else if (getxattr(path, "security.capability", NULL, 0) > 0) {
			return depth ? "has an interpreter with capabilities"
			             : "has file capabilities";
		} else {
			return !is_static(fd) ? NULL
			       : depth        ? "has a static interpreter"
			                      : "is static";
		}
	}
	return NULL;
}
