//! Holds each input to a heap in proportion to its size.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// A WebSocket reserves what a frame announces, and Hermes allows 8 MiB. A script may open several.
const FOR_ANY_INPUT: usize = 32 << 20;
const PER_BYTE: usize = 512;

thread_local! {
    static IN_USE: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.set(IN_USE.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(IN_USE.get()));
        // SAFETY: our caller has the same duties.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.set(IN_USE.get() - layout.size() as isize);
        // SAFETY: our caller has the same duties.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn bounded<T>(input_size: usize, work: impl FnOnce() -> T) -> T {
    IN_USE.set(0);
    PEAK.set(0);
    let result = work();
    let peak = PEAK.get() as usize;
    assert!(peak <= FOR_ANY_INPUT + PER_BYTE * input_size, "{input_size} bytes of input took {peak} of memory");
    result
}
