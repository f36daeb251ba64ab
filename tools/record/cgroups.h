/* The threads of each cgroup v2, which no event tells for a thread that does not move. */
#ifndef TOOLS_RECORD_CGROUPS_H
#define TOOLS_RECORD_CGROUPS_H

/*
 * The folder of the root cgroup, which the caller frees. NULL if cgroup v2 is not mounted, or if we
 * would see other paths or ids in it than the events have, as in a container.
 */
char *cgroups_find_root(void);
/* The threads under ROOT, as cgroup_list_load() reads them. The caller frees the text. */
char *cgroups_list(const char *root);
/*
 * The same with only those that are still where the list BEFORE has them. Reading a list takes
 * time, so only this is known to hold at a moment between the two.
 */
char *cgroups_list_unmoved(const char *root, const char *before);

#endif
