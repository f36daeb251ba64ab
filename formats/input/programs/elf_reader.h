/* Reads an ELF file of any architecture. The file is not trusted. */
#ifndef FORMATS_INPUT_PROGRAMS_ELF_READER_H
#define FORMATS_INPUT_PROGRAMS_ELF_READER_H

#include "formats/input/programs/elf_file.h"

/* NULL if FD is no program or library that can be read, or if this build has no libelf. */
struct elf_file *elf_file_read(int fd, struct names *names);

#endif
