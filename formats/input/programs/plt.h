/*
 * A call to another file goes through a stub in the procedure linkage table. No symbol names it,
 * but it jumps through a slot, and the relocation for that slot names the function.
 */
#ifndef FORMATS_INPUT_PROGRAMS_PLT_H
#define FORMATS_INPUT_PROGRAMS_PLT_H

#include <gelf.h>

#include "formats/input/programs/elf_file.h"

/* Adds the stubs to FILE's functions, on x86-64 and arm64. */
void elf_add_stubs(struct elf_file *file, Elf *elf, const GElf_Ehdr *header);

#endif
