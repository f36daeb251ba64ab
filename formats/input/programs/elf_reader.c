#include "formats/input/programs/elf_reader.h"

#ifdef HAVE_LIBELF
#include <unistd.h>

#include "formats/input/programs/elf_tables.h"
#include "formats/input/programs/plt.h"
#include "util/bytes.h"

#define NOTES_MAX_SIZE 4096
#define SEGMENTS_MAX 256

static void elf_scope_end(Elf **elf)
{
	elf_end(*elf);
}

/*
 * An e_shnum of 0 means that the number of sections is elsewhere, in 32 bits. No program needs that
 * many, and libelf would allocate memory for all that a huge sparse file claims.
 */
static bool has_few_sections(int fd)
{
	uint8_t header[sizeof(Elf64_Ehdr)];

	if (pread(fd, header, sizeof(header), 0) != sizeof(header))
		return false;

	size_t place = header[EI_CLASS] == ELFCLASS32 ? offsetof(Elf32_Ehdr, e_shnum)
						      : offsetof(Elf64_Ehdr, e_shnum);

	return load_u16(header + place, false);
}

static void find_build_id(struct elf_file *file, Elf_Data *notes, struct names *names)
{
	const uint8_t *bytes = notes->d_buf;
	size_t owner, content;
	GElf_Nhdr note;

	for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &owner, &content));) {
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + owner, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
			file->build_id = build_id_intern(names, bytes + content, note.n_descsz);
			file->build_id_size = MIN(note.n_descsz, BUILD_ID_SIZE);
		}
	}
}

static void read_segments(struct elf_file *file, Elf *elf, size_t count)
{
	GElf_Phdr header;

	for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++) {
		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			*VECTOR_PUSH(&file->segments) =
				(struct elf_segment){ header.p_offset, header.p_filesz,
						      header.p_vaddr };
	}
}

static void add_function(struct elf_file *file, Elf *elf, const GElf_Sym *symbol, const char *name,
			 bool is_arm)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	/* The lowest bit marks Thumb code. */
	uint64_t start = symbol->st_value & ~(uint64_t)(is_arm && type != STT_NOTYPE);
	uint32_t place = file->functions.count;
	GElf_Shdr section;

	/* Assembly code has labels with no type. Those with a $ or a dot only guide other tools. */
	if (!*name || !(type == STT_FUNC || type == STT_GNU_IFUNC ||
			(type == STT_NOTYPE && *name != '$' && *name != '.')))
		return;
	if (symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) || start - section.sh_addr >= section.sh_size)
		return;
	/* One with no size reaches to the next, and a stripped file does not tell where that is. */
	if (symbol->st_size || !file->is_stripped)
		*VECTOR_PUSH(&file->functions) = (struct elf_function){
			.start = start,
			.end = symbol->st_size ? start + symbol->st_size
					       : section.sh_addr + section.sh_size,
			.name = name,
			.place = place,
			.binding = GELF_ST_BIND(symbol->st_info),
			.has_size = symbol->st_size,
		};
}

/* It counts only a few, since a damaged file may give all its symbols one endless name. */
static size_t underscores(const char *name)
{
	size_t count = 0;

	while (count < 8 && name[count] == '_')
		count++;
	return count;
}

/* Of the names at one address, the one that perf would show comes first. */
static int by_address(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	return ORDER(a->start, b->start) ?: ORDER(b->has_size, a->has_size) ?:
	       ORDER(a->binding == STB_WEAK, b->binding == STB_WEAK) ?:
	       ORDER(b->binding == STB_GLOBAL, a->binding == STB_GLOBAL) ?:
	       ORDER(underscores(a->name), underscores(b->name)) ?:
	       ORDER(strnlen(b->name, 512), strnlen(a->name, 512)) ?: ORDER(a->place, b->place);
}

/* Leaves out a function's other names, and the labels inside it. */
static void drop_aliases(struct elf_file *file)
{
	struct elf_function *last = NULL;
	size_t kept = 0;

	VECTOR_SORT(&file->functions, by_address);
	VECTOR_EACH(next, &file->functions) {
		if (last && (next->start == last->start ||
			     (last->has_size && !next->has_size && next->start < last->end)))
			continue;
		last = &file->functions.at[kept++];
		*last = *next;
	}
	file->functions.count = kept;
}

static bool read_functions(struct elf_file *file, Elf *elf, Elf_Scn *table, bool is_arm)
{
	struct elf_symbols symbols;
	const char *name;
	GElf_Sym symbol;

	if (!elf_symbols_read(elf, table, &symbols))
		return false;
	file->names = symbols.names;
	for (uint32_t i = 0; (name = elf_symbols_get(&symbols, i, &symbol)); i++)
		add_function(file, elf, &symbol, name, is_arm);
	return true;
}

struct elf_file *elf_file_read(int fd, struct names *names)
{
	if (elf_version(EV_CURRENT) == EV_NONE || !has_few_sections(fd))
		return NULL;

	/* Not mapped: a file that shrinks meanwhile would end the program. */
	SCOPED(elf) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	SCOPED(elf_file) struct elf_file *file = NEW(struct elf_file);
	Elf_Scn *table = NULL;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || (header.e_type != ET_EXEC && header.e_type != ET_DYN) ||
	    header.e_phnum > SEGMENTS_MAX)
		return NULL;
	read_segments(file, elf, header.e_phnum);
	file->is_stripped = true;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *notes = section_data(section, SHT_NOTE, NOTES_MAX_SIZE);
		GElf_Shdr about;

		if (notes && !file->build_id)
			find_build_id(file, notes, names);
		if (file->is_stripped && gelf_getshdr(section, &about) &&
		    (about.sh_type == SHT_SYMTAB || about.sh_type == SHT_DYNSYM)) {
			table = section;
			file->is_stripped = about.sh_type == SHT_DYNSYM;
		}
	}
	if (table && !read_functions(file, elf, table, header.e_machine == EM_ARM))
		return NULL;
	elf_add_stubs(file, elf, &header);
	drop_aliases(file);
	return TAKE(file);
}
#else
struct elf_file *elf_file_read(int fd UNUSED, struct names *names UNUSED)
{
	return NULL;
}
#endif
