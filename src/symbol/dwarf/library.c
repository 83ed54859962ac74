#include "symbol/dwarf/library.h"

#include "base/array.h"

/* Range lists are withheld: libdwarf would index those of the whole file at each opening. */
static const struct {
  enum section section;
  const char *name, *split_name;
} SHOWN[] = {
    {SECTION_COUNT, "", ""}, /* as in ELF, index 0 is no section */
    {SECTION_INFO, ".debug_info", ".debug_info.dwo"},
    {SECTION_ABBREV, ".debug_abbrev", ".debug_abbrev.dwo"},
    {SECTION_STR, ".debug_str", ".debug_str.dwo"},
    {SECTION_STR_OFFSETS, ".debug_str_offsets", ".debug_str_offsets.dwo"},
    {SECTION_LINE, ".debug_line", ""},
    {SECTION_LINE_STR, ".debug_line_str", ""},
    {SECTION_ADDR, ".debug_addr", ""},
};

#if LIBRARY_IS_OLD
typedef Dwarf_Half section_index;
typedef Dwarf_Obj_Access_Section section_description;
typedef Dwarf_Endianness byte_order;
#else
typedef Dwarf_Unsigned section_index;
typedef Dwarf_Obj_Access_Section_a section_description;
typedef Dwarf_Small byte_order;
#endif

static struct bytes shown_bytes(const struct library *library, section_index index) {
  return index && index < COUNT_OF(SHOWN) ? library->sections[SHOWN[index].section]
                                          : (struct bytes){0};
}

static int section_describe(void *context, section_index index, section_description *description,
                            int *error) {
  const struct library *library = context;
  uint64_t size = shown_bytes(library, index).size;
  const char *name = !size ? "" : library->split ? SHOWN[index].split_name : SHOWN[index].name;
#if LIBRARY_IS_OLD
  *description = (section_description){.name = name, .size = size, .type = SHT_PROGBITS};
#else
  *description = (section_description){.as_name = name, .as_size = size, .as_type = SHT_PROGBITS};
#endif
  *error = 0;
  return DW_DLV_OK;
}

static int section_give(void *context, section_index index, Dwarf_Small **data, int *error) {
  *data = shown_bytes(context, index).data;
  *error = 0;
  return *data ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

static Dwarf_Unsigned section_count(void *context) {
  (void)context;
  return COUNT_OF(SHOWN);
}

static byte_order little_endian(void *context) {
  (void)context;
#if LIBRARY_IS_OLD
  return DW_OBJECT_LSB;
#else
  return DW_END_little;
#endif
}

static Dwarf_Small word_size(void *context) {
  (void)context;
  return 8;
}

#if LIBRARY_IS_OLD
static const Dwarf_Obj_Access_Methods METHODS = {
    .get_section_info = section_describe,
    .get_byte_order = little_endian,
    .get_length_size = word_size,
    .get_pointer_size = word_size,
    .get_section_count = section_count,
    .load_section = section_give,
};
#else
/* libdwarf checks lengths against this. */
static Dwarf_Unsigned file_size(void *context) {
  Dwarf_Unsigned size = sizeof(Elf64_Ehdr);
  for (section_index i = 0; i < COUNT_OF(SHOWN); i++)
    size += shown_bytes(context, i).size;
  return size;
}

static const Dwarf_Obj_Access_Methods_a METHODS = {
    .om_get_section_info = section_describe,
    .om_get_byte_order = little_endian,
    .om_get_length_size = word_size,
    .om_get_pointer_size = word_size,
    .om_get_filesize = file_size,
    .om_get_section_count = section_count,
    .om_load_section = section_give,
};
#endif

/* Without a handler, the old libdwarf aborts. The failed call still returns DW_DLV_ERROR. */
static void error_drop(Dwarf_Error error, Dwarf_Ptr context) {
  const struct library *library = context;
  if (library->debug)
    dwarf_dealloc_error(library->debug, error);
}

bool library_open(struct library *library) {
  /* We free what we take, so libdwarf need not keep a table of every allocation. */
  dwarf_set_de_alloc_flag(0);
  library->interface = (library_interface){library, &METHODS};
  Dwarf_Debug debug = NULL;
  if (dwarf_object_init_b(&library->interface, error_drop, library,
                          library->split ? DW_GROUPNUMBER_DWO : DW_GROUPNUMBER_BASE, &debug,
                          NULL) != DW_DLV_OK)
    return false;
  library->debug = debug;
  return true;
}

void library_close(struct library *library) {
  if (!library->debug)
    return;
#if LIBRARY_IS_OLD
  dwarf_object_finish(library->debug, NULL);
#else
  dwarf_object_finish(library->debug);
#endif
  library->debug = NULL;
}
