/* Compares signal/python_layout.h with the headers of the Python that it is compiled for. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "signal/python_layout.h"

static int faults;

static void expect(const char *what, size_t ours, size_t theirs) {
  if (ours != theirs)
    printf("%s is %zu in Python %s, not %zu\n", what, theirs, PY_VERSION, ours);
  faults += ours != theirs;
}

#define AT(ours, type, field) expect(#type "." #field, ours, offsetof(type, field))

static size_t state_of(PyASCIIObject str) {
  return ((const unsigned char *)&str)[PYTHON_STR_STATE];
}

static void check_shared(void) {
  AT(PYTHON_OBJECT_TYPE, PyObject, ob_type);
  AT(PYTHON_OBJECT_SIZE, PyVarObject, ob_size);
  AT(PYTHON_OBJECT_SIZE, PyASCIIObject, length);
  AT(PYTHON_TYPE_NAME, PyTypeObject, tp_name);
  AT(PYTHON_BYTES_DATA, PyBytesObject, ob_sval);
  AT(PYTHON_STATE_NEXT, PyThreadState, next);
  AT(PYTHON_CODE_FILE, PyCodeObject, co_filename);
  AT(PYTHON_CODE_NAME, PyCodeObject, co_qualname);
  AT(PYTHON_CODE_LINES, PyCodeObject, co_linetable);
  expect("a width", 7 << PYTHON_STR_WIDTH_SHIFT, state_of((PyASCIIObject){.state.kind = 7}));
  expect("compact", PYTHON_STR_COMPACT, state_of((PyASCIIObject){.state.compact = 1}));
  expect("ASCII", PYTHON_STR_ASCII, state_of((PyASCIIObject){.state.ascii = 1}));
  expect("a generator", PYTHON_OWNER_GENERATOR, FRAME_OWNED_BY_GENERATOR);
  expect("the last owner with code", PYTHON_OWNER_BOUNDARY - 1, FRAME_OWNED_BY_FRAME_OBJECT);
}

static void check_threads(const struct python_layout *layout) {
  AT(layout->state.native_id, PyThreadState, native_thread_id);
  AT(layout->state.stack_top, PyThreadState, datastack_top);
  AT(layout->state.stack_limit, PyThreadState, datastack_limit);
  expect("a cframe", layout->cframe.exists, PY_MINOR_VERSION < 13);
#if PY_MINOR_VERSION < 13
  expect("the runtime's size, roughly", 1,
         labs((long)sizeof(_PyRuntimeState) - layout->runtime_bytes) < layout->runtime_bytes / 32);
  AT(layout->lists.first_interpreter, _PyRuntimeState, interpreters.head);
  AT(layout->lists.next_interpreter, PyInterpreterState, next);
  AT(layout->lists.first_state, PyInterpreterState, threads.head);
  AT(layout->state.current, PyThreadState, cframe);
  AT(layout->cframe.frame, _PyCFrame, current_frame);
  AT(layout->cframe.previous, _PyCFrame, previous);
  AT(PYTHON_FRAME_POSITION, _PyInterpreterFrame, prev_instr);
#else
  expect("the cookie", 0, memcmp(&(uint64_t){PYTHON_TABLE_COOKIE}, _Py_Debug_Cookie, 8));
  AT(PYTHON_TABLE_VERSION, _PyRuntimeState, debug_offsets.version);
  AT(PYTHON_TABLE_FREE_THREADED, _Py_DebugOffsets, free_threaded);
  AT(layout->lists.first_interpreter, _Py_DebugOffsets, runtime_state.interpreters_head);
  AT(layout->lists.next_interpreter, _Py_DebugOffsets, interpreter_state.next);
  AT(layout->lists.first_state, _Py_DebugOffsets, interpreter_state.threads_head);
  AT(layout->state.current, PyThreadState, current_frame);
  AT(PYTHON_FRAME_POSITION, _PyInterpreterFrame, instr_ptr);
#endif
}

static void check_calls(const struct python_layout *layout) {
  AT(layout->frame.caller, _PyInterpreterFrame, previous);
  AT(layout->frame.owner, _PyInterpreterFrame, owner);
#if PY_MINOR_VERSION < 13
  AT(layout->frame.code, _PyInterpreterFrame, f_code);
#else
  AT(layout->frame.code, _PyInterpreterFrame, f_executable);
#endif
#if PY_MINOR_VERSION < 12
  AT(layout->frame.is_entry, _PyInterpreterFrame, is_entry);
#else
  AT(layout->code.version, PyCodeObject, co_version);
#endif
  AT(layout->code.first_line, PyCodeObject, co_firstlineno);
  AT(layout->code.first_traceable, PyCodeObject, _co_firsttraceable);
  AT(layout->code.start, PyCodeObject, co_code_adaptive);
  expect("room for a code object", 1, layout->code.start <= PYTHON_CODE_MOST_HEAD);
  expect("ASCII data", layout->str.ascii_data, sizeof(PyASCIIObject));
  expect("other data", layout->str.other_data, sizeof(PyCompactUnicodeObject));
  AT(layout->str.other_data, PyUnicodeObject, data);
}

int main(void) {
  for (size_t i = 0; i < sizeof python_layouts / sizeof *python_layouts; i++) {
    if (python_layouts[i].minor != PY_MINOR_VERSION)
      continue;
    check_shared();
    check_threads(&python_layouts[i]);
    check_calls(&python_layouts[i]);
    return faults != 0;
  }
  printf("there is no layout for Python %s\n", PY_VERSION);
  return 1;
}
