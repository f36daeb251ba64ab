/* The functions of one ELF file. */
#ifndef FORMATS_INPUT_PROGRAMS_ELF_FILE_H
#define FORMATS_INPUT_PROGRAMS_ELF_FILE_H

#include "formats/input/programs/program.h"

struct elf_function {
	uint64_t start, end;
	const char *name; /* as the file has it */
	const char *shown; /* NULL, for the user to keep the demangled name in */
	uint32_t place; /* among the file's functions, as it lists them */
	uint8_t binding;
	bool has_size;
	bool is_stub; /* It only jumps to the function of that name, in another file. */
};

struct elf_segment {
	uint64_t offset, size, address;
};

struct elf_file {
	const char *build_id; /* interned; NULL if it has none */
	size_t build_id_size; /* in bytes, before it was filled up */
	bool is_stripped; /* It lists only the functions that it exports. */
	VECTOR(struct elf_segment) segments; /* those with code */
	VECTOR(struct elf_function) functions; /* by address, with one name for each */
	char *names, *stub_names; /* what the functions point into */
};

void elf_file_destroy(struct elf_file *file);
DEFINE_SCOPED(elf_file)

/* The address that the file gives the code at OFFSET. False if there is no code. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *ret);
/* The function that ADDRESS lies in, or NULL. */
struct elf_function *elf_file_function(const struct elf_file *file, uint64_t address);

#endif
