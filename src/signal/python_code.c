#include "signal/python_code.h"

enum { MOST_LINE_TABLE_BYTES = 1 << 20, INSTRUCTION_BYTES = 2 };

/* The name comes first, since it is the only one that every code object is checked by. */
static const uint8_t text_fields[PYTHON_TEXTS] = {PYTHON_CODE_NAME, PYTHON_CODE_FILE,
                                                  PYTHON_CODE_LINES};

static uintptr_t word_of(const struct python_code *code, size_t offset) {
  return code->head[offset / 8];
}

static int32_t int_of(const struct python_code *code, size_t offset) {
  return (int32_t)(code->head[offset / 8] >> offset % 8 * 8);
}

/* ---- Lines ---- */

static uint8_t next_byte(struct python_reader *reader, uintptr_t *at) {
  return (uint8_t)python_load(reader, (*at)++, 1);
}

static int32_t next_signed(struct python_reader *reader, uintptr_t *at) {
  uint32_t value = 0;
  for (unsigned shift = 0, byte = 0x40; (byte & 0x40) != 0 && shift < 30; shift += 6) {
    byte = next_byte(reader, at);
    value |= (byte & 0x3f) << shift;
  }
  return (value & 1) != 0 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* Only an entry's first byte has its top bit set. It holds a kind, and a count of instructions. */
static uint32_t line_of(struct python_reader *reader, const struct python_code *code, uint32_t line,
                        int64_t index) {
  enum { FIRST_SHORT_STEP = 10, FIRST_LONG_STEP = 13, NO_LINE = 15 };
  const uintptr_t table = word_of(code, PYTHON_CODE_LINES);
  const uintptr_t size = python_load_word(reader, table + PYTHON_OBJECT_SIZE);
  const uintptr_t start = table + PYTHON_BYTES_DATA;
  for (uintptr_t at = start; index >= 0 && !reader->has_failed;) {
    if (at - start >= size || at - start >= MOST_LINE_TABLE_BYTES)
      return 0;
    const uint8_t first = next_byte(reader, &at);
    const unsigned kind = first >> 3 & 15;
    if ((first & 0x80) == 0)
      continue;
    if (kind >= FIRST_LONG_STEP && kind != NO_LINE)
      line += (uint32_t)next_signed(reader, &at);
    else if (kind >= FIRST_SHORT_STEP && kind != NO_LINE)
      line += kind - FIRST_SHORT_STEP;
    index -= (first & 7) + 1;
  }
  return line;
}

/* ---- Names ---- */

static unsigned width_of(uint64_t state) { return state >> PYTHON_STR_WIDTH_SHIFT & 7; }

static size_t data_offset(const struct python_layout *layout, uint64_t state) {
  const uint64_t plain = PYTHON_STR_COMPACT | PYTHON_STR_ASCII;
  return (state & plain) == plain ? layout->str.ascii_data : layout->str.other_data;
}

/* Python keeps a byte of a path that is not UTF-8 as a lone surrogate. */
static char *put_character(char *to, uint32_t character) {
  if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
    *to = (char)(character != 0 ? character : '?');
    return to + 1;
  }
  const unsigned more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  *to++ = (char)(0xff80U >> more | (character >> 6 * more & 0x3fU >> more));
  for (unsigned i = more; i-- > 0;)
    *to++ = (char)(0x80 | (character >> 6 * i & 0x3f));
  return to;
}

/* Returns the size of the copy, with its terminator. */
static uint16_t copy_str(struct python_reader *reader, const struct python_layout *layout,
                         uintptr_t str, char *text) {
  const uint64_t state = python_load(reader, str + PYTHON_STR_STATE, 1);
  const uintptr_t length = python_load_word(reader, str + PYTHON_OBJECT_SIZE);
  const unsigned width = width_of(state);
  uintptr_t data = str + data_offset(layout, state);
  if ((state & PYTHON_STR_COMPACT) == 0)
    data = python_load_word(reader, data);
  reader->has_failed |= width != 1 && width != 2 && width != 4;
  char *end = text;
  for (size_t i = 0; i < length && !reader->has_failed && end + 4 < text + PYTHON_MOST_TEXT_BYTES;
       i++)
    end = put_character(end, (uint32_t)python_load(reader, data + i * width, width));
  *end++ = '\0';
  return (uint16_t)(end - text);
}

static bool is_code(struct python_reader *reader, const struct python_code *code) {
  const uintptr_t name =
      python_load_word(reader, word_of(code, PYTHON_OBJECT_TYPE) + PYTHON_TYPE_NAME);
  for (size_t i = 0; i < sizeof "code"; i++)
    if (python_load(reader, name + i, 1) != (uint8_t)"code"[i])
      return false;
  return true;
}

/* 0 if it cannot be read. */
__attribute__((noinline)) static uint64_t read_frame(struct python_reader *reader,
                                                     const struct python_layout *layout,
                                                     const struct python_code *code, int64_t index,
                                                     struct python_code_space *space) {
  struct python_function *draft = &space->draft;
  if (!is_code(reader, code))
    return 0;
  space->code_type = word_of(code, PYTHON_OBJECT_TYPE);
  draft->first_line = (uint32_t)int_of(code, layout->code.first_line);
  draft->name_size = copy_str(reader, layout, word_of(code, PYTHON_CODE_NAME), space->draft_texts);
  draft->file_size = copy_str(reader, layout, word_of(code, PYTHON_CODE_FILE),
                              space->draft_texts + draft->name_size);
  const uint32_t line = line_of(reader, code, draft->first_line, index);
  if (reader->has_failed)
    return 0;
  const uint16_t function = python_function_add(draft);
  return function != 0 ? python_frame(function, line) : PYTHON_FRAME_NO_ROOM;
}

/* ---- Keys ---- */

/* Between samples every cache goes cold, and these loads overlap. They cannot fault. */
static void prefetch(uintptr_t address, size_t size) {
  for (size_t at = 0; at < size + 64; at += 64)
    __builtin_prefetch((const void *)(address + at));
}

static void set_piece(struct python_code_space *space, size_t index, void *to, uintptr_t from,
                      size_t size) {
  space->to[index] = (struct iovec){to, size};
  space->from[index] = (struct iovec){(void *)from, size};
}

static uint64_t hash_text(const struct python_layout *layout, uint64_t hash, const uint64_t *text,
                          uint8_t field) {
  const uint64_t length = text[PYTHON_OBJECT_SIZE / 8], state = text[PYTHON_STR_STATE / 8];
  const size_t start = field == PYTHON_CODE_LINES ? PYTHON_BYTES_DATA : data_offset(layout, state);
  if (field != PYTHON_CODE_LINES && (state & PYTHON_STR_COMPACT) == 0) /* its text is elsewhere */
    return python_hash(hash, length);
  const uint64_t end = start + length * (field == PYTHON_CODE_LINES ? 1 : width_of(state));
  for (size_t at = start; at < end && at < PYTHON_TEXT_START_BYTES; at += 8)
    hash = python_hash(hash, text[at / 8]);
  return python_hash(hash, length);
}

/* Such an object's texts cannot be freed under us, so the kernel need not copy them. Either a frame
 * of the caller holds it, or the caller's frames are changing, and then it has the GIL. A freed
 * object has 0 or a pointer for its count of references. */
static bool is_alive(const struct python_reader *reader, const struct python_code_space *space,
                     const struct python_code *code) {
  return reader->own_stack != NULL && word_of(code, PYTHON_OBJECT_TYPE) == space->code_type &&
         space->code_type != 0 && word_of(code, 0) - 1 < UINT32_MAX;
}

static bool probe_text(struct python_reader *reader, uintptr_t text) {
  return python_probe(reader, text) && python_probe(reader, text + PYTHON_TEXT_START_BYTES - 1);
}

static uint64_t hash_head(const struct python_reader *reader, const struct python_layout *layout,
                          const struct python_code *code) {
  uint64_t key =
      python_hash(reader->memory.is_foreign ? (uint64_t)reader->memory.tid : 0, code->address);
  key = python_hash(key, word_of(code, PYTHON_OBJECT_TYPE));
  key = python_hash(key, (uint32_t)int_of(code, layout->code.first_line));
  if (layout->code.version != 0)
    key = python_hash(key, (uint32_t)int_of(code, layout->code.version));
  for (size_t text = 0; text < PYTHON_TEXTS; text++)
    key = python_hash(key, word_of(code, text_fields[text]));
  return key;
}

/* A new code object often gets a freed one's address, and so do its texts. What the texts hold
 * tells the two apart, and from 3.12 on so does a serial number. */
__attribute__((noinline)) static void read_codes(struct python_reader *reader,
                                                 const struct python_layout *layout,
                                                 struct python_code_space *space, size_t count) {
  struct python_code *codes = space->codes;
  const size_t each = layout->code.version != 0 ? 1 : PYTHON_TEXTS;
  size_t pieces = 0;
  for (size_t i = 0; i < count; i++) {
    prefetch(codes[i].address, layout->code.start);
    set_piece(space, i, codes[i].head, codes[i].address, layout->code.start);
  }
  python_read_all(reader->memory, space->to, space->from, count);
  for (size_t i = 0; i < count * each; i++)
    prefetch(word_of(&codes[i / each], text_fields[i % each]), 1);
  for (size_t i = 0; i < count; i++) {
    codes[i].is_alive = is_alive(reader, space, &codes[i]);
    for (size_t text = 0; text < each; text++)
      codes[i].is_alive =
          codes[i].is_alive && probe_text(reader, word_of(&codes[i], text_fields[text]));
    for (size_t text = 0; text < each && !codes[i].is_alive; text++)
      set_piece(space, pieces++, space->texts[i * each + text],
                word_of(&codes[i], text_fields[text]), PYTHON_TEXT_START_BYTES);
  }
  if (pieces > 0)
    python_read_all(reader->memory, space->to, space->from, pieces);
  for (size_t i = 0; i < count; i++) {
    codes[i].key = hash_head(reader, layout, &codes[i]);
    for (size_t text = 0; text < each; text++)
      codes[i].key =
          hash_text(layout, codes[i].key,
                    codes[i].is_alive ? (const uint64_t *)word_of(&codes[i], text_fields[text])
                                      : space->texts[i * each + text],
                    text_fields[text]);
  }
}

/* `count` if it is not among them. */
static size_t find_code(const struct python_code_space *space, size_t count, uintptr_t address) {
  size_t index = 0;
  while (index < count && space->codes[index].address != address)
    index++;
  return index;
}

static int64_t index_of(const struct python_layout *layout, const struct python_call *call) {
  return (int64_t)(call->position - call->code - layout->code.start) / INSTRUCTION_BYTES;
}

static bool name_call(struct python_reader *reader, const struct python_layout *layout,
                      const struct python_code *code, struct python_call *call,
                      struct python_code_space *space) {
  const int64_t index = index_of(layout, call);
  if (index < -1 || index > (int64_t)word_of(code, PYTHON_OBJECT_SIZE))
    return false;
  call->frame = 0;
  if (!call->is_generator && index < int_of(code, layout->code.first_traceable))
    return true;
  const uint64_t key = python_hash(code->key, (uint64_t)index);
  call->frame = python_cache_find(key);
  if (call->frame == 0 && (call->frame = read_frame(reader, layout, code, index, space)) != 0)
    python_cache_put(key, call->frame);
  return call->frame != 0;
}

bool python_name_calls(struct python_reader *reader, const struct python_layout *layout,
                       struct python_call *calls, size_t count, struct python_code_space *space) {
  for (struct python_call *call = calls, *end = calls; call < calls + count;) {
    size_t code_count = 0;
    for (; end < calls + count && code_count < PYTHON_BATCH; end++)
      if (find_code(space, code_count, end->code) == code_count)
        space->codes[code_count++].address = end->code;
    read_codes(reader, layout, space, code_count);
    for (const struct python_call *next = call; next < end; next++)
      python_cache_prefetch(python_hash(space->codes[find_code(space, code_count, next->code)].key,
                                        (uint64_t)index_of(layout, next)));
    for (; call < end; call++)
      if (!name_call(reader, layout, &space->codes[find_code(space, code_count, call->code)], call,
                     space))
        return false;
  }
  return true;
}
