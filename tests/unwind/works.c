/* Work in code that has no CFI, for shadow.c. As a program, it repeats one work for a CPU time:
 *
 *   works WORK MS
 *
 * Other people's libraries are opened by name, so that building this needs none of them. */
#include "live/support/burn.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Sets a static pointer to a library's function, at the first call. */
#define FIND(library, type, name, ...)                                                             \
  static type (*name)(__VA_ARGS__);                                                                \
  if (name == NULL)                                                                                \
  name = (type(*)(__VA_ARGS__))find(library, #name)

static long turns = 3;

static void *find(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_NOW);
  void *function = handle != NULL ? dlsym(handle, name) : NULL;
  if (function == NULL) {
    printf("%s\n", dlerror());
    exit(77);
  }
  return function;
}

static void fill(unsigned char *bytes, size_t size, unsigned kinds) {
  for (size_t i = 0; i < size; i++)
    bytes[i] = (unsigned char)(rand() % kinds * (rand() % 3));
}

void frameless(long), pushes(long), realigns_by_register(long), realigns_by_memory(long);
void may_abort(long), probes_a_large_frame(long), jumps_by_table(long);

OWN_FRAME void assembly(int is_warm) {
  (void)is_warm;
  frameless(turns);
  pushes(turns);
  realigns_by_register(turns);
  realigns_by_memory(turns);
  may_abort(turns);
  probes_a_large_frame(turns);
  jumps_by_table(turns);
}

/* Frames of several shapes, which have no CFI if this file is built without it. */
OWN_FRAME static int shaped(int level) {
  _Alignas(64) volatile int aligned[32];
  volatile unsigned char *sized = __builtin_alloca(16 * (size_t)level + 1);
  aligned[level] = sized[0] = (unsigned char)level;
  return aligned[level];
}

OWN_FRAME static int choose(int level) {
  if (level > 100)
    abort();
  switch (level) {
  case 0:
    return 1;
  case 1:
    return 3 * shaped(level) + choose(0);
  case 2:
    return choose(1) - 7;
  case 3:
    return shaped(2) ^ choose(2);
  case 4:
    return 5 * choose(3);
  case 5:
    return choose(4) / 3;
  default:
    return choose(level - 1) + shaped(level);
  }
}

OWN_FRAME void compiled(int is_warm) { turns += choose(6 + is_warm) == -1; }

OWN_FRAME static void behind_trampoline(void) { pushes(turns); }

/* As Python makes for perf: sub $8, %rsp; call *%rdi; add $8, %rsp; ret */
OWN_FRAME void trampoline(int is_warm) {
  static const char code[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
  static void *page;
  (void)is_warm;
  if (page == NULL) {
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy((char *)page + 64, code, sizeof code);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
  }
  ((void (*)(void (*)(void)))((char *)page + 64))(behind_trampoline);
}

OWN_FRAME void gmp(int is_warm) {
  FIND("libgmp.so.10", void, __gmpz_init, void *);
  FIND("libgmp.so.10", void, __gmpz_fac_ui, void *, unsigned long);
  FIND("libgmp.so.10", void, __gmpz_mul, void *, void *, void *);
  FIND("libgmp.so.10", void, __gmpz_tdiv_q, void *, void *, void *);
  FIND("libgmp.so.10", void, __gmpz_gcd, void *, void *, void *);
  FIND("libgmp.so.10", void, __gmpz_sqrt, void *, void *);
  static long a[2], b[2], c[2];
  if (!is_warm)
    __gmpz_init(a), __gmpz_init(b), __gmpz_init(c);
  __gmpz_fac_ui(a, turns > 3 ? 20000 : 300);
  __gmpz_sqrt(b, a);
  __gmpz_mul(c, a, b);
  __gmpz_tdiv_q(c, c, a);
  __gmpz_gcd(c, a, b);
}

OWN_FRAME void zstd(int is_warm) {
  FIND("libzstd.so.1", size_t, ZSTD_compress, void *, size_t, const void *, size_t, int);
  FIND("libzstd.so.1", size_t, ZSTD_decompress, void *, size_t, const void *, size_t);
  static unsigned char plain[1 << 17], packed[1 << 18];
  static size_t size;
  if (!is_warm) {
    fill(plain, sizeof plain, 60);
    size = ZSTD_compress(packed, sizeof packed, plain, turns > 3 ? sizeof plain : 4096, 1);
  }
  ZSTD_decompress(plain, sizeof plain, packed, size);
}

OWN_FRAME void openssl(int is_warm) {
  FIND("libcrypto.so.3", void *, SHA256, const void *, size_t, void *);
  FIND("libcrypto.so.3", void *, SHA512, const void *, size_t, void *);
  FIND("libcrypto.so.3", void *, BN_bin2bn, const void *, int, void *);
  FIND("libcrypto.so.3", void *, BN_CTX_new, void);
  FIND("libcrypto.so.3", int, BN_mod_exp_mont_consttime, void *, void *, void *, void *, void *,
       void *);
  FIND("libcrypto.so.3", void *, EVP_CIPHER_CTX_new, void);
  FIND("libcrypto.so.3", void *, EVP_get_cipherbyname, const char *);
  FIND("libcrypto.so.3", int, EVP_EncryptInit, void *, void *, void *, void *);
  FIND("libcrypto.so.3", int, EVP_EncryptUpdate, void *, void *, int *, void *, int);
  static unsigned char bytes[1 << 16], out[1 << 17];
  static void *numbers[4], *context, *ciphers[3];
  static const char *const names[] = {"aes-128-gcm", "aes-256-cbc", "chacha20-poly1305"};
  int size = turns > 3 ? sizeof bytes : 1024;
  for (int i = 0; i < 4 && !is_warm; i++) {
    memset(bytes, 0x99 + 2 * i, 256);
    numbers[i] = BN_bin2bn(bytes, i == 2 && turns <= 3 ? 1 : 128, NULL);
    context = BN_CTX_new();
    EVP_EncryptInit(ciphers[i % 3] = EVP_CIPHER_CTX_new(), EVP_get_cipherbyname(names[i % 3]),
                    bytes, bytes);
  }
  SHA256(bytes, size, out);
  SHA512(bytes, size, out);
  for (int i = 0; i < 3; i++)
    EVP_EncryptUpdate(ciphers[i], out, &(int){0}, bytes, size);
  BN_mod_exp_mont_consttime(numbers[0], numbers[1], numbers[2], numbers[3], context, NULL);
}

OWN_FRAME void openblas(int is_warm) {
  enum { ROW_MAJOR = 101, AS_IT_IS = 111, MOST = 301 };
  FIND("libopenblas.so.0", void, openblas_set_num_threads, int);
  FIND("libopenblas.so.0", void, cblas_dgemm, int, int, int, int, int, int, double, void *, int,
       void *, int, double, void *, int);
  FIND("libopenblas.so.0", void, cblas_sgemm, int, int, int, int, int, int, float, void *, int,
       void *, int, float, void *, int);
  FIND("libopenblas.so.0", void, cblas_zgemm, int, int, int, int, int, int, void *, void *, int,
       void *, int, void *, void *, int);
  FIND("libopenblas.so.0", double, cblas_dnrm2, int, void *, int);
  static double a[2 * MOST * MOST], c[2 * MOST * MOST], one[] = {1, 0};
  const int n = turns > 3 ? MOST : 31;
  if (!is_warm)
    openblas_set_num_threads(1);
  cblas_dgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, 1, a, n, a, n, 0.5, c, n);
  cblas_sgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, 1, a, n, a, n, 0.5F, c, n);
  cblas_zgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, one, a, n, a, n, one, c, n);
  cblas_dnrm2(n * n, a, 1);
}

#ifdef WITH_X264
#include <x264.h>

OWN_FRAME void x264(int is_warm) {
  static x264_t *encoder;
  static x264_picture_t picture, out;
  static unsigned char film[1 << 20];
  static size_t start;
  const int side = turns > 3 ? 256 : 32;
  x264_nal_t *units;
  if (!is_warm) {
    x264_param_t options;
    x264_param_default_preset(&options, "slow", "zerolatency");
    options.i_width = options.i_height = side;
    options.i_threads = 1;
    options.i_log_level = X264_LOG_NONE;
    encoder = x264_encoder_open(&options);
    x264_picture_alloc(&picture, X264_CSP_I420, side, side);
    fill(film, sizeof film, 20);
  }
  start = (start + side + 1) % (sizeof film / 2);
  picture.img.plane[0] = film + start;
  picture.img.plane[1] = picture.img.plane[2] = film + start / 2;
  picture.i_pts++;
  x264_encoder_encode(encoder, &units, &(int){0}, &picture, &out);
}
#endif

int main(int argc, char **argv) {
  void (*work)(int) = argc == 3 ? (void (*)(int))dlsym(RTLD_DEFAULT, argv[1]) : NULL;
  if (work == NULL)
    return 2;
  turns = 300000;
  work(0);
  const int64_t end_ns =
      cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) + strtol(argv[2], NULL, 10) * NS_PER_MS;
  while (cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
    for (int i = 0; i < 4; i++)
      work(1);
  return 0;
}
