/* The work that scripts/run profiles by default: finds the commonest phrases in the files named,
 * for about two seconds of CPU time. It does its work in functions of its own, which have names and
 * lines on a machine without debug packages. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { TEXT_MAX = 1 << 19, WORDS_MAX = 1 << 16, SLOTS = 2 * WORDS_MAX, PHRASE_MAX_WORDS = 6 };

struct phrase {
  const char *start;
  uint32_t length, count;
};

static char text[TEXT_MAX], plain[TEXT_MAX + 1];
static uint32_t word_starts[WORDS_MAX + 1], slots[SLOTS];
static struct phrase phrases[WORDS_MAX], spare[WORDS_MAX];
static uint32_t phrase_count;

static bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

/* Copies the words into `plain`, in lower case and each with a space after it. Returns how many. */
static uint32_t split_words(size_t size) {
  uint32_t words = 0, length = 0;
  for (size_t i = 0; i < size && words < WORDS_MAX; i++) {
    if (is_letter(text[i])) {
      plain[length++] = (char)(text[i] | ' ');
    } else if (length > word_starts[words]) {
      plain[length++] = ' ';
      word_starts[++words] = length;
    }
  }
  return words;
}

static uint32_t hash_phrase(struct phrase phrase) {
  uint32_t hash = 0;
  for (uint32_t i = 0; i < phrase.length; i++)
    hash = (hash ^ (uint8_t)phrase.start[i]) * 16777619U;
  return hash;
}

static int compare_text(struct phrase a, struct phrase b) {
  for (uint32_t i = 0; i < a.length && i < b.length; i++)
    if (a.start[i] != b.start[i])
      return a.start[i] - b.start[i];
  return (int)a.length - (int)b.length;
}

/* A slot holds the index of a phrase plus one, or 0. */
static uint32_t *find_slot(struct phrase phrase) {
  uint32_t slot = hash_phrase(phrase) % SLOTS;
  while (slots[slot] != 0 && compare_text(phrases[slots[slot] - 1], phrase) != 0)
    slot = (slot + 1) % SLOTS;
  return &slots[slot];
}

static void count_phrases(uint32_t words, uint32_t words_in_phrase) {
  for (uint32_t i = 0; i < SLOTS; i++)
    slots[i] = 0;
  phrase_count = 0;
  for (uint32_t i = 0; i + words_in_phrase <= words; i++) {
    const struct phrase phrase = {plain + word_starts[i],
                                  word_starts[i + words_in_phrase] - word_starts[i] - 1, 0};
    uint32_t *slot = find_slot(phrase);
    if (*slot == 0) {
      phrases[phrase_count++] = phrase;
      *slot = phrase_count;
    }
    phrases[*slot - 1].count++;
  }
}

static bool ranks_before(struct phrase a, struct phrase b) {
  return a.count != b.count ? a.count > b.count : compare_text(a, b) < 0;
}

static void merge_runs(const struct phrase *from, struct phrase *to, uint32_t begin,
                       uint32_t width) {
  const uint32_t middle = begin + width < phrase_count ? begin + width : phrase_count;
  const uint32_t end = middle + width < phrase_count ? middle + width : phrase_count;
  for (uint32_t left = begin, right = middle, next = begin; next < end; next++)
    to[next] = right == end || (left < middle && ranks_before(from[left], from[right]))
                   ? from[left++]
                   : from[right++];
}

static const struct phrase *rank_phrases(void) {
  struct phrase *from = phrases, *to = spare;
  for (uint32_t width = 1; width < phrase_count; width *= 2) {
    for (uint32_t begin = 0; begin < phrase_count; begin += 2 * width)
      merge_runs(from, to, begin, width);
    struct phrase *merged = to;
    to = from;
    from = merged;
  }
  return from;
}

int main(int argc, char **argv) {
  size_t size = 0;
  for (int i = 1; i < argc; i++) {
    FILE *file = fopen(argv[i], "r");
    if (file == NULL) {
      perror(argv[i]);
      return 1;
    }
    size += fread(text + size, 1, TEXT_MAX - size, file);
    (void)fclose(file);
  }
  struct phrase commonest = {"", 0, 0};
  while (clock() < 2 * CLOCKS_PER_SEC) {
    for (uint32_t words = 1; words <= PHRASE_MAX_WORDS; words++) {
      count_phrases(split_words(size), words);
      if (phrase_count > 0)
        commonest = *rank_phrases();
    }
  }
  printf("The commonest phrase of %d words is \"%.*s\", found %u times.\n", PHRASE_MAX_WORDS,
         (int)commonest.length, commonest.start, commonest.count);
  return 0;
}
