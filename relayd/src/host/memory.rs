//! Gives memory back to the system. Only glibc needs telling.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
unsafe extern "C" {
    safe fn mallopt(parameter: std::ffi::c_int, value: std::ffi::c_int) -> std::ffi::c_int;
    safe fn malloc_trim(spare: usize) -> std::ffi::c_int;
}

/// Past this, an input is worth tidying up after.
pub const LARGE: usize = 256 << 10;

/// Left alone, glibc raises this bound to the largest block that it has seen, and then keeps twice that for ever.
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_MMAP_THRESHOLD: std::ffi::c_int = -3;
        mallopt(M_MMAP_THRESHOLD, LARGE as _);
    }
}

/// For the small blocks that a large input was parsed into: one in use keeps all the free ones below it.
pub fn return_the_rest() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    malloc_trim(0);
}
