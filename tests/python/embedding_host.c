/* embedding_host CODE [LIBRARY]: runs the code in a thread of its own. With LOADS it loads Python
 * from the library, and otherwise it is linked with Python. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

void Py_Initialize(void);
int PyRun_SimpleString(const char *code);

static void *run_script(void *words) {
  char **argv = words;
#ifdef LOADS
  void *library = dlopen(argv[2], RTLD_NOW);
  void (*initialize)(void) = (void (*)(void))dlsym(library, "Py_Initialize");
  int (*run)(const char *) = (int (*)(const char *))dlsym(library, "PyRun_SimpleString");
#else
  void (*initialize)(void) = Py_Initialize;
  int (*run)(const char *) = PyRun_SimpleString;
#endif
  initialize();
  return run(argv[1]) == 0 ? NULL : words;
}

int main(int argc, char **argv) {
  pthread_t thread;
  void *failure = argv;
  if (argc > 1 && pthread_create(&thread, NULL, run_script, argv) == 0)
    pthread_join(thread, &failure);
  return failure != NULL;
}
