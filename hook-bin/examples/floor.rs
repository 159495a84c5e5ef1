//! The benchmark's floor: the least that any hook must do, which is to start and to take its input.

#![no_main]

use std::ffi::c_int;

unsafe extern "C" {
    fn read(fd: c_int, buffer: *mut u8, length: usize) -> isize;
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let mut buffer = std::mem::MaybeUninit::<[u8; 64 << 10]>::uninit();
    // SAFETY: the buffer is that long, and is only written.
    while unsafe { read(0, buffer.as_mut_ptr().cast(), size_of_val(&buffer)) } > 0 {}
    0
}
