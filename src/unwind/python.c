#include "unwind/python.h"

#include "elf/image.h"
#include "signal/python.h"
#include "unwind/modules.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

/* A program that has the interpreter linked in need not export it. Only its file tells, which a
 * handler cannot open. */
static void find_section(void) {
  const struct module *program = module_main();
  struct elf_source source;
  struct elf_image image = {0};
  struct stat status;
  if (program == NULL || program->text_end - program->text_start < PYTHON_LEAST_CODE_BYTES ||
      !elf_source_open(&source, module_path(program), 0, &status))
    return;
  const Elf64_Shdr *section =
      elf_image_load(&image, &source) == 0 && strcmp(image.build_id, program->build_id) == 0
          ? elf_image_section_named(&image, PYTHON_RUNTIME_SECTION)
          : NULL;
  if (section != NULL) {
    python_search.section = loader.program->l_addr + section->sh_addr;
    python_search.section_bytes = section->sh_size;
  }
  elf_image_free(&image);
  close(source.fd);
}

void python_enable(void) {
  if (!python_search.is_wanted)
    find_section();
  python_search.is_wanted = true;
}
