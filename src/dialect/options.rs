//! What the language options of a module ask for.

use crate::ir::AttrRef;

/// Language options that ask for what only an offloading compiler does.
const OFFLOAD_OPTIONS: &[&str] = &[
    "cuda",
    "cuda_is_device",
    "gpu_rdc",
    "hip",
    "hlsl",
    "openmp_is_target_device",
    "sycl_is_device",
];

/// The value of `clang_abi_compat` for clang 22, whose ABI circlet follows.
const CLANG_22_ABI: u64 = 14;

/// Why circlet cannot do as these options ask.
pub fn unsupported_option(options: AttrRef<'_>) -> Option<String> {
    let is_set = |name: &&&str| options.param(name).is_some_and(AttrRef::is_set);
    if let Some(name) = OFFLOAD_OPTIONS.iter().find(is_set) {
        return Some(format!("`{name}` is on, and circlet does not lower offloading"));
    }
    let abi = options.param("clang_abi_compat").and_then(AttrRef::unsigned);
    abi.filter(|abi| *abi < CLANG_22_ABI)
        .map(|_| "`clang_abi_compat` asks for the ABI of an older clang".into())
}

/// Whether threads take a lock to construct a static variable.
pub fn locks_guards(options: AttrRef<'_>) -> bool {
    options.param("threadsafe_statics").is_none_or(AttrRef::is_set)
}
