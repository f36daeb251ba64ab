/* Under a cap on memory, as from `ulimit -v`, a run either succeeds or says that memory ran out. */
#ifndef UTIL_MEMORY_CAP_H
#define UTIL_MEMORY_CAP_H

/* Call it before any thread is started. */
void memory_cap_prepare(void);
/* For a library's failure that names no sure cause: ends the program if memory is nearly used up.
 */
void memory_cap_check(void);

#endif
