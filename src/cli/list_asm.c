#include "cli/list_asm.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "cli/disassembler.h"
#include "cli/input.h"
#include "cli/source_code.h"
#include "report/render.h"
#include "report/text.h"
#include "symbol/symbolizer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* A longer function shows only what is near an instruction that has a cost. */
enum { WHOLE_INSTRUCTIONS = 200, CONTEXT_INSTRUCTIONS = 6, MOST_BODIES = 20 };

/* The code of one function in one file. A chosen function may have been inlined into it. */
struct body {
  struct code_extent code;
  uint32_t location; /* any that lies in it */
  int64_t self, cumulative;
  size_t last_sample;
};

struct asm_listing {
  const struct arguments *arguments;
  const struct profile *profile;
  struct render_style style;
  ARRAY(struct body) bodies;
  struct place {
    uint64_t address; /* at link time */
    size_t body;      /* plus one; 0 for a location that is not listed */
    size_t last_sample;
    int64_t self, cumulative;
  } *places;           /* by location */
  const char *missing; /* a module whose file was not found, or "" for code without one */
};

static bool has_chosen(const struct profile *profile, const struct location *location,
                       const bool *chosen) {
  for (uint32_t i = 0; i < location->line_count; i++)
    if (chosen[profile_line(profile, location, i)->function])
      return true;
  return false;
}

static int place_location(struct asm_listing *listing, struct symbolizer *symbolizer,
                          uint32_t index) {
  struct place *place = &listing->places[index];
  struct code_extent code;
  const int result =
      symbolizer_find_code(symbolizer, listing->profile, index, &place->address, &code);
  if (result == -ENOENT)
    listing->missing = profile_module(listing->profile, &listing->profile->locations.items[index]);
  if (result < 0)
    return result == -ENOENT ? 0 : result;
  for (place->body = listing->bodies.count; place->body > 0; place->body--) {
    struct code_extent *known = &listing->bodies.items[place->body - 1].code;
    if (known->start == code.start && strcmp(known->path, code.path) == 0) {
      known->limit = MAX(known->limit, code.limit);
      return 0;
    }
  }
  place->body = listing->bodies.count + 1;
  return ARRAY_PUSH(&listing->bodies, (struct body){.code = code, .location = index}) ? 0 : -ENOMEM;
}

static void count_sample(struct asm_listing *listing, size_t sample) {
  const struct profile *profile = listing->profile;
  const int64_t value = profile_values(profile, sample)[profile->default_type];
  for (uint32_t frame = 0; frame < profile->samples.items[sample].depth; frame++) {
    struct place *place = &listing->places[profile_frames(profile, sample)[frame]];
    if (place->body == 0)
      continue;
    struct body *body = &listing->bodies.items[place->body - 1];
    add_saturating(&place->self, frame == 0 ? value : 0);
    add_saturating(&body->self, frame == 0 ? value : 0);
    add_saturating(&place->cumulative, place->last_sample != sample + 1 ? value : 0);
    add_saturating(&body->cumulative, body->last_sample != sample + 1 ? value : 0);
    place->last_sample = body->last_sample = sample + 1;
  }
}

/* A caller's address lies inside its call. The profile may know lines that objdump does not. */
static void charge(const struct asm_listing *listing, size_t body,
                   struct disassembly *disassembly) {
  const struct profile *profile = listing->profile;
  for (size_t i = 0; i < profile->locations.count; i++) {
    const struct place *place = &listing->places[i];
    const size_t end =
        place->body == body + 1
            ? array_count_up_to(disassembly->instructions.items, disassembly->instructions.count,
                                sizeof(struct instruction), place->address)
            : 0;
    if (end == 0)
      continue;
    struct instruction *instruction = &disassembly->instructions.items[end - 1];
    const struct location *location = &profile->locations.items[i];
    add_saturating(&instruction->self, place->self);
    add_saturating(&instruction->cumulative, place->cumulative);
    if (instruction->file == NULL && profile_line(profile, location, 0)->line != 0) {
      instruction->file = profile_string(profile, profile_function(profile, location, 0)->file);
      instruction->line = profile_line(profile, location, 0)->line;
    }
  }
}

static bool is_shown(const struct disassembly *disassembly, size_t index) {
  const size_t count = disassembly->instructions.count;
  for (size_t i = index - MIN(index, CONTEXT_INSTRUCTIONS);
       i < count && i <= index + CONTEXT_INSTRUCTIONS; i++)
    if (disassembly->instructions.items[i].cumulative != 0)
      return true;
  return count <= WHOLE_INSTRUCTIONS;
}

static void write_source_line(const struct asm_listing *listing,
                              const struct instruction *instruction, struct buffer *out) {
  struct source_code source = source_code_open(listing->arguments, instruction->file);
  render_values(&listing->style, 0, 0, true, out);
  text_style(out, listing->style.colour, TEXT_GREEN);
  utf8_append_harmless(out, basename(instruction->file));
  buffer_printf(out, ":%" PRIu32, instruction->line);
  if (source_code_seek(&source, instruction->line))
    source_code_append(source.text + strspn(source.text, " \t"), out);
  text_style(out, listing->style.colour, TEXT_PLAIN);
  buffer_putc(out, '\n');
  source_code_close(&source);
}

static void write_instructions(const struct asm_listing *listing,
                               const struct disassembly *disassembly, struct buffer *out) {
  const struct instruction *last = NULL; /* whose source line was written last */
  for (size_t i = 0; i < disassembly->instructions.count; i++) {
    const struct instruction *instruction = &disassembly->instructions.items[i];
    if (!is_shown(disassembly, i)) {
      if (i == 0 || is_shown(disassembly, i - 1)) {
        render_values(&listing->style, 0, 0, true, out);
        buffer_puts(out, "  ...\n");
      }
      last = NULL;
      continue;
    }
    if (instruction->file != NULL &&
        (last == NULL || last->line != instruction->line || last->file != instruction->file)) {
      write_source_line(listing, instruction, out);
      last = instruction;
    }
    render_values(&listing->style, instruction->self, instruction->cumulative, true, out);
    buffer_printf(out, "%10" PRIx64 ":  ", instruction->address);
    utf8_append_harmless(out, instruction->text);
    buffer_putc(out, '\n');
  }
}

static int write_body(const struct asm_listing *listing, size_t index, struct buffer *out) {
  const struct body *body = &listing->bodies.items[index];
  const struct location *location = &listing->profile->locations.items[body->location];
  struct disassembly disassembly = {0};
  const int status =
      disassembler_run(body->code.path, body->code.start, body->code.limit, &disassembly);
  charge(listing, index, &disassembly);
  render_values(&listing->style, body->self, body->cumulative, false, out);
  text_style(out, listing->style.colour, TEXT_BOLD);
  utf8_append_harmless(
      out, profile_function_name(listing->profile, profile_function(listing->profile, location,
                                                                    location->line_count - 1)));
  text_style(out, listing->style.colour, TEXT_PLAIN);
  buffer_puts(out, " in ");
  utf8_append_harmless(out, body->code.path);
  buffer_putc(out, '\n');
  write_instructions(listing, &disassembly, out);
  disassembly_free(&disassembly);
  return status;
}

/* The costliest that has not been written, plus one; or 0. */
static size_t next_body(const struct asm_listing *listing) {
  size_t best = 0;
  for (size_t i = 0; i < listing->bodies.count; i++)
    if (listing->bodies.items[i].cumulative >
        (best > 0 ? listing->bodies.items[best - 1].cumulative : 0))
      best = i + 1;
  return best;
}

static int print_bodies(struct asm_listing *listing) {
  if (listing->missing != NULL && listing->missing[0] == '/')
    command_warn("the %s that ran is not here: name a copy with --binary", listing->missing);
  else if (listing->missing != NULL)
    command_warn(
        "some of that code has no file to disassemble, as with Python, JIT code and the kernel");
  if (next_body(listing) == 0)
    return command_fail("there are no instructions to show");
  struct buffer text = {0};
  render_heading(listing->profile, &listing->style, &text);
  render_titles(&listing->style, "   address  instruction", &text);
  int status = STATUS_OK;
  for (size_t count = 0, body; status == STATUS_OK && (body = next_body(listing)) != 0; count++) {
    buffer_puts(&text, count > 0 ? "\n" : "");
    if (count == MOST_BODIES) {
      buffer_printf(&text, "Showing the %d costliest places; --focus chooses among them.\n",
                    MOST_BODIES);
      break;
    }
    status = write_body(listing, body - 1, &text);
    listing->bodies.items[body - 1].cumulative = 0;
  }
  if (status != STATUS_OK)
    buffer_free(&text);
  return status ?: command_print(&text);
}

int list_asm_print(const struct arguments *arguments, const struct profile *profile,
                   const bool *chosen) {
  struct asm_listing listing = {
      .arguments = arguments,
      .profile = profile,
      .style = render_style_of(profile, terminal_has_colour(STDOUT_FILENO)),
      .places = memory_alloc(profile->locations.count * sizeof(struct place))};
  struct symbolizer *symbolizer = naming_create_symbolizer(arguments);
  int result = symbolizer != NULL && listing.places != NULL ? 0 : -ENOMEM;
  for (uint32_t i = 0; i < profile->locations.count && result == 0; i++)
    if (has_chosen(profile, &profile->locations.items[i], chosen))
      result = place_location(&listing, symbolizer, i);
  for (size_t i = 0; i < profile->samples.count && result == 0 && listing.bodies.count > 0; i++)
    count_sample(&listing, i);
  const int status = result == 0 ? print_bodies(&listing) : command_no_memory();
  symbolizer_free(symbolizer);
  memory_free(listing.bodies.items);
  memory_free(listing.places);
  return status;
}
