/* Opens a path that a recording names as if a given folder were the root, so nothing outside it. */
#ifndef FORMATS_INPUT_PROGRAMS_ROOTED_PATH_H
#define FORMATS_INPUT_PROGRAMS_ROOTED_PATH_H

/*
 * Neither ".." nor a symbolic link leads out of the folder ROOT: an absolute link starts from it.
 * Returns a descriptor for reading, or -1 unless PATH names a regular file.
 */
int rooted_open(int root, const char *path);

#endif
