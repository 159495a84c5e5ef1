//! Takes memory for large inputs quickly, and gives it back to the system. Only glibc needs telling.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
unsafe extern "C" {
    safe fn mallopt(parameter: std::ffi::c_int, value: std::ffi::c_int) -> std::ffi::c_int;
    safe fn malloc_trim(spare: usize) -> std::ffi::c_int;
    fn madvise(start: *mut u8, length: usize, advice: std::ffi::c_int) -> std::ffi::c_int;
}

/// Past this, an input is worth tidying up after.
pub const LARGE: usize = 256 << 10;

/// Lets a buffer that has passed a megabyte go on in huge pages. Small ones fault so often that its writer must wait.
pub fn make_room(bytes: &mut Vec<u8>, most: usize) {
    if bytes.len() < 1 << 20 || bytes.capacity() >= most {
        return;
    }
    bytes.reserve_exact(most - bytes.len());
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const MADV_HUGEPAGE: std::ffi::c_int = 14;
        const HUGE_PAGE: usize = 2 << 20;
        let spare = bytes.spare_capacity_mut();
        let aligned = spare.split_at_mut(spare.as_ptr().align_offset(HUGE_PAGE).min(spare.len())).1;
        // SAFETY: the range is the vector's own, and this advice changes no byte of it.
        unsafe { madvise(aligned.as_mut_ptr().cast(), aligned.len(), MADV_HUGEPAGE) };
    }
}

/// Left alone, glibc keeps a heap for each thread that has ever run beside another, and twice the largest block that it
/// has seen.
pub fn keep_heap_small() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_MMAP_THRESHOLD: std::ffi::c_int = -3;
        const M_ARENA_MAX: std::ffi::c_int = -8;
        mallopt(M_MMAP_THRESHOLD, LARGE as _);
        mallopt(M_ARENA_MAX, 1);
    }
}

/// Gives back the small blocks that a large input was parsed into. Otherwise one in use keeps all the free
/// ones below it.
pub fn return_the_rest() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    malloc_trim(0);
}

/// Calls [`return_the_rest`] when dropped. It goes along with a large input that is freed elsewhere.
#[derive(Clone)]
pub struct ReturnOnDrop;

impl Drop for ReturnOnDrop {
    fn drop(&mut self) {
        return_the_rest();
    }
}
