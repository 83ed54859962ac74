//! Profiles a part of a Rust program.
//!
//!     rustc -g profile.rs $(pkg-config --libs-only-L cpuprof) && ./profile top.txt
//!     CPUPROFILE_TIMELINE=1 ./profile cpu.prof && cpuprof spans cpu.prof
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::os::raw::{c_char, c_int};

#[link(name = "cpuprof")]
extern "C" {
    fn cpuprof_start(freq: c_int, merge_threads: c_int) -> c_int;
    fn cpuprof_stop_to_file(path: *const c_char) -> c_int;
    fn cpuprof_span_begin(name: *const c_char) -> c_int;
    fn cpuprof_span_end() -> c_int;
    fn cpuprof_last_error() -> *const c_char;
}

fn check(status: c_int) -> Result<(), String> {
    if status == 0 {
        return Ok(());
    }
    // The text is never null, and lasts until this thread's next failure.
    let cause = unsafe { CStr::from_ptr(cpuprof_last_error()) };
    Err(cause.to_string_lossy().into_owned())
}

/// Marks a request until it is dropped. The pointer keeps it on the thread where it began.
struct Span(PhantomData<*const ()>);

impl Span {
    fn begin(name: &CStr) -> Result<Span, String> {
        check(unsafe { cpuprof_span_begin(name.as_ptr()) })?;
        Ok(Span(PhantomData))
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        unsafe { cpuprof_span_end() };
    }
}

#[inline(never)]
fn collatz_steps(mut n: u64) -> u64 {
    let mut steps = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1);
    let path = CString::new(path.as_deref().unwrap_or("cpu.prof"))?;
    check(unsafe { cpuprof_start(0, 0) })?;
    let name = CString::new("batch")?;
    let mut steps = 0;
    for first in (1..500_000).step_by(10_000) {
        let _span = Span::begin(&name)?;
        steps += (first..first + 10_000).map(collatz_steps).sum::<u64>();
    }
    check(unsafe { cpuprof_stop_to_file(path.as_ptr()) })?;
    println!("{} steps", steps);
    Ok(())
}
