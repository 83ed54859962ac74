#include "signal/python_chain.h"

/* A new state is put first in its list, so a short search finds that of a brief callback. */
enum { MOST_STATES = 1 << 14, SHORT_SEARCH = 8, CODE_TAG_BITS = 3 };

static uintptr_t load(struct python_chain *chain, uintptr_t address) {
  return python_load_word(&chain->reader, address);
}

/* ---- Frames ---- */

static void end_run(struct python_chain *chain, size_t *first, uintptr_t marker) {
  for (; *first < chain->count; ++*first)
    chain->calls[*first].marker = marker;
}

static void add_call(struct python_chain *chain, uintptr_t frame, uint64_t owner) {
  struct python_call *call = &chain->calls[chain->count++];
  call->code = load(chain, frame + chain->runtime->layout->frame.code) & ~(uintptr_t)CODE_TAG_BITS;
  call->position = load(chain, frame + PYTHON_FRAME_POSITION);
  call->is_generator = owner == PYTHON_OWNER_GENERATOR;
}

/* Adds the calls from `frame` outwards. A cycle is noticed by a frame that is met again, which is
 * chosen anew at each power of two. */
static bool follow(struct python_chain *chain, uintptr_t frame, uintptr_t cframe) {
  const struct python_layout *layout = chain->runtime->layout;
  struct python_reader *reader = &chain->reader;
  size_t run = chain->count;
  uintptr_t met = 0;
  for (size_t steps = 1; frame != 0; steps++) {
    if (frame == met || reader->has_failed)
      return false;
    met = (steps & (steps - 1)) == 0 ? frame : met;
    if (chain->count == WALK_MAX_DEPTH || steps > 2 * (size_t)WALK_MAX_DEPTH) {
      end_run(chain, &run, cframe);
      return chain->is_cut = true;
    }
    const uint64_t owner = python_load(reader, frame + layout->frame.owner, 1);
    const uintptr_t caller = load(chain, frame + layout->frame.caller);
    if (owner < PYTHON_OWNER_BOUNDARY)
      add_call(chain, frame, owner);
    if (layout->frame.is_entry != 0 ? python_load(reader, frame + layout->frame.is_entry, 1) != 0
                                    : owner >= PYTHON_OWNER_BOUNDARY) {
      end_run(chain, &run, cframe ?: frame);
      if (cframe != 0 && ((cframe = load(chain, cframe + layout->cframe.previous)) == 0 ||
                          load(chain, cframe + layout->cframe.frame) != caller))
        return false;
    }
    frame = caller;
  }
  return run == chain->count && !reader->has_failed;
}

/* `current` is a frame or a cframe. After a failure the chain is as before. */
static bool read_calls(struct python_chain *chain, uintptr_t state, uintptr_t current) {
  const struct python_layout *layout = chain->runtime->layout;
  const size_t first = chain->count;
  const uintptr_t cframe = layout->cframe.exists ? current : 0;
  chain->reader.has_failed = false;
  uintptr_t frame = cframe != 0 ? load(chain, cframe + layout->cframe.frame) : current;
  /* A frame is popped before its caller becomes the current one. */
  if (frame >= load(chain, state + layout->state.stack_top) &&
      frame < load(chain, state + layout->state.stack_limit) && layout->frame.is_entry != 0 &&
      python_load(&chain->reader, frame + layout->frame.is_entry, 1) == 0)
    frame = load(chain, frame + layout->frame.caller);
  if (follow(chain, frame, cframe) &&
      python_name_calls(&chain->reader, layout, chain->calls + first, chain->count - first,
                        &chain->space))
    return true;
  chain->count = first;
  chain->is_cut = false;
  return false;
}

/* Up to 3.12, a call of the loop publishes its cframe before it has filled that in. False if the
 * state has no frames. */
static bool read_state(struct python_chain *chain, uintptr_t state) {
  const struct python_layout *layout = chain->runtime->layout;
  const size_t first = chain->count;
  const uintptr_t current = load(chain, state + layout->state.current);
  const bool is_read = read_calls(chain, state, current);
  if (is_read && chain->count > first)
    return true;
  const uintptr_t outer =
      layout->cframe.exists && current != 0 ? load(chain, current + layout->cframe.previous) : 0;
  if (outer != 0 && read_calls(chain, state, outer) && chain->count > first)
    chain->unread_marker = current;
  else
    chain->is_broken |= !is_read;
  return chain->count > first || !is_read;
}

/* ---- States ---- */

static bool is_state_of(struct python_chain *chain, uintptr_t state, int id) {
  return load(chain, state + chain->runtime->layout->state.native_id) == (uintptr_t)id;
}

/* A thread has a state in each interpreter that it has entered, and the newest of those comes
 * first. Returns how many it looked at. */
static uint32_t search(struct python_chain *chain, const struct python_thread *thread,
                       uintptr_t interpreter, uint32_t most) {
  const struct python_lists *lists = &chain->runtime->lists;
  uint32_t count = 0;
  for (; interpreter != 0 && count < most; count++) {
    uintptr_t state = load(chain, interpreter + lists->first_state);
    for (; state != 0 && count < most; count++) {
      if (is_state_of(chain, state, thread->id) && read_state(chain, state)) {
        atomic_store_explicit(&thread->hint->state, state, memory_order_relaxed);
        break;
      }
      state = load(chain, state + PYTHON_STATE_NEXT);
    }
    interpreter = load(chain, interpreter + lists->next_interpreter);
  }
  return count;
}

static bool has_found(const struct python_chain *chain) {
  return chain->count > 0 || chain->is_broken;
}

/* In a forked child, the only state may still have the id of the parent's thread. */
static void guess(struct python_chain *chain, uintptr_t interpreter) {
  const uintptr_t state = load(chain, interpreter + chain->runtime->lists.first_state);
  chain->is_guess = true;
  if (state != 0 && load(chain, state + PYTHON_STATE_NEXT) == 0)
    read_state(chain, state);
}

void python_chain_read(struct python_chain *chain, const struct python_runtime *runtime,
                       const struct python_thread *thread) {
  struct python_hint *hint = thread->hint;
  chain->runtime = runtime;
  chain->count = chain->unread_marker = 0;
  chain->is_broken = chain->is_cut = chain->is_guess = false;
  python_reader_begin(&chain->reader, thread->memory, thread->own_stack);
  const uintptr_t interpreter = load(chain, runtime->address + runtime->lists.first_interpreter);
  const uintptr_t state = atomic_load_explicit(&hint->state, memory_order_relaxed);
  if (interpreter == 0 ||
      (load(chain, interpreter + runtime->lists.next_interpreter) == 0 && state != 0 &&
       is_state_of(chain, state, thread->id) && read_state(chain, state) && !chain->is_broken))
    return;
  chain->is_broken = false; /* the state may have been freed */
  const uint32_t left = atomic_load_explicit(&hint->short_searches, memory_order_relaxed);
  const uint32_t count = search(chain, thread, interpreter, left > 0 ? SHORT_SEARCH : MOST_STATES);
  atomic_store_explicit(&hint->short_searches,
                        has_found(chain) ? 0
                        : left > 0       ? left - 1
                                         : count / (4 * SHORT_SEARCH),
                        memory_order_relaxed);
  if (!has_found(chain) && thread->is_first)
    guess(chain, interpreter);
}

/* ---- Merging ---- */

struct merging {
  struct walk_frame *frames;
  uint32_t depth;
  bool is_full;
};

static void put(struct merging *merging, uint64_t frame, uintptr_t sp) {
  merging->is_full |= merging->depth == WALK_MAX_DEPTH;
  if (frame == 0 || merging->is_full)
    return;
  merging->frames[merging->depth].frame = frame;
  merging->frames[merging->depth++].sp = sp;
}

static bool holds(const struct python_chain *chain, const struct mixed_stack *stack, uint32_t index,
                  uintptr_t marker) {
  const struct walk_frame *frame = &stack->frames[index];
  if (marker == 0)
    return frame_address(frame->frame) - chain->runtime->eval_start < chain->runtime->eval_bytes;
  return index + 1 < stack->depth && frame->sp != 0 && marker >= frame->sp && marker < frame[1].sp;
}

/* The loop stands by its first address. Whatever is inlined at the true one would seem to have
 * called the Python frames. */
static uint64_t loop_frame(const struct python_chain *chain, uint64_t frame) {
  const uintptr_t start = chain->runtime->eval_start;
  return start != 0 ? frame - frame_address(frame) + start : frame;
}

/* The calls that a truncated stack does not reach go outside all of it. */
static bool interleave(const struct python_chain *chain, const struct mixed_stack *stack,
                       struct merging *merging) {
  const struct python_call *call = chain->calls, *end = call + chain->count;
  /* A call of the loop that is itself the leaf has not begun to run anything. */
  if (chain->is_broken ||
      (chain->unread_marker != 0 && !holds(chain, stack, 0, chain->unread_marker)))
    return false;
  for (uint32_t i = 0; i < stack->depth && (call < end || !chain->is_cut); i++) {
    const struct python_call *first = call;
    for (const uintptr_t marker = call < end ? call->marker : 0;
         call < end && call->marker == marker && holds(chain, stack, i, marker); call++)
      put(merging, call->frame, PYTHON_FAR_SP);
    put(merging, call > first ? loop_frame(chain, stack->frames[i].frame) : stack->frames[i].frame,
        stack->frames[i].sp);
  }
  uintptr_t lowest = stack->frames[stack->depth - 1].sp ?: stack->frames[0].sp;
  for (; call < end; call++) {
    if (call->marker != 0 && (!stack->is_truncated || chain->is_guess || call->marker < lowest))
      return false;
    lowest = call->marker;
    put(merging, call->frame, PYTHON_FAR_SP);
  }
  return true;
}

void python_chain_merge(struct python_chain *chain, struct mixed_stack *stack) {
  struct merging merging = {chain->merged, 0, false};
  if (!has_found(chain) || stack->depth == 0)
    return;
  if (interleave(chain, stack, &merging)) {
    merging.is_full |= chain->is_cut;
  } else if (chain->is_guess) {
    return;
  } else {
    merging = (struct merging){chain->merged, 0, false};
    for (uint32_t i = 0; i < stack->depth; i++)
      put(&merging, stack->frames[i].frame, stack->frames[i].sp);
    put(&merging, PYTHON_FRAME_UNREAD, PYTHON_FAR_SP);
  }
  *stack =
      (struct mixed_stack){chain->merged, merging.depth, stack->is_truncated || merging.is_full};
}
