// Spends its time under nested inlined calls. "at NAME" marks lines as in nest.h.
extern "C" {
    fn clock() -> std::os::raw::c_long;
}

const BURN_US: std::os::raw::c_long = 80_000;
static mut PROGRESS: u64 = 0;

#[inline(always)]
fn advance() -> u64 {
    unsafe {
        let progress = std::ptr::addr_of_mut!(PROGRESS);
        progress.write_volatile(progress.read_volatile() + 1);
        progress.read_volatile()
    }
}

#[inline(never)]
fn spin() {
    while advance() % 0x40000 != 0 {}
}

#[inline(always)]
fn inner() {
    spin(); // at nest::inner
    advance();
}

#[inline(always)]
fn middle() {
    inner(); // at nest::middle
    advance();
}

#[inline(never)]
fn work() {
    middle(); // at nest::work
    advance();
}

fn main() {
    let end = unsafe { clock() } + BURN_US;
    while unsafe { clock() } < end {
        work(); // at nest::main
    }
    println!("done");
}
