#include "report/flame_data.h"

#include "report/flame_text.h"

void flame_data_end_list(struct buffer *out, const char *ending) {
  if (!out->failed && out->data[out->size - 1] == ',')
    out->size--;
  buffer_puts(out, ending);
}

void flame_data_text(struct buffer *out, const char *text) {
  flame_text_json(out, text);
  buffer_putc(out, ',');
}

/* Five bits go into each digit of base 64, the highest first. The sixth says that more follow. */
void flame_data_pack(struct buffer *out, uint64_t number) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char text[13];
  size_t start = sizeof text;
  text[--start] = digits[number % 32];
  while ((number /= 32) != 0)
    text[--start] = digits[32 + number % 32];
  buffer_append(out, text + start, sizeof text - start);
}

void flame_data_pack_string(struct flame_data *data, const char *text) {
  const int index = text != NULL ? profile_add_string(data->strings, text) : 0;
  if (index < 0)
    data->out->failed = true;
  else
    flame_data_pack(data->out, (uint64_t)index);
}

void flame_data_pack_list(struct buffer *out, const uint32_t *items, uint32_t count,
                          const uint32_t *before, uint32_t before_count) {
  uint32_t shared = 0;
  while (shared < count && shared < before_count && items[shared] == before[shared])
    shared++;
  flame_data_pack(out, shared);
  flame_data_pack(out, count - shared);
  for (uint32_t i = shared; i < count; i++)
    flame_data_pack(out, items[i]);
}
