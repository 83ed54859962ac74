check_PROGRAMS += tests/unit/elf/test_elf
TESTS += tests/unit/elf/test_elf
tests_unit_elf_test_elf_CFLAGS = $(TEST_CFLAGS)
tests_unit_elf_test_elf_LDADD = $(UNIT_LIBS)
tests_unit_elf_test_elf_SOURCES = tests/unit/elf/test_elf.c
