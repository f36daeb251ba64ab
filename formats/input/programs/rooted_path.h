/* Opens a path from a recording with a given folder as the root, as chroot would. */
#ifndef FORMATS_INPUT_PROGRAMS_ROOTED_PATH_H
#define FORMATS_INPUT_PROGRAMS_ROOTED_PATH_H

/*
 * Neither ".." nor a symbolic link leads out of the folder ROOT: an absolute link starts from it.
 * Returns a descriptor for reading, or -1 unless PATH names a regular file.
 */
int rooted_open(int root, const char *path);

#endif
