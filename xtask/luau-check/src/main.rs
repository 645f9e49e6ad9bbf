//! `luau-check FILE...` type-checks Luau files in strict mode. Those named `*.d.luau` declare globals.
//!
//! The `luau-analyze` crate builds Luau's analyzer, but its Rust interface sees one file at a time.
//! `check.cpp` drives the analyzer directly, so that types cross `require`.

use std::ffi::{CString, c_char};
use std::process::ExitCode;

use luau_analyze as _;

unsafe extern "C" {
    fn check_files(paths: *const *const c_char, count: usize) -> bool;
}

fn main() -> ExitCode {
    let paths: Vec<CString> = std::env::args_os()
        .skip(1)
        .map(|path| CString::new(path.into_encoded_bytes()).expect("arguments hold no NUL"))
        .collect();
    let pointers: Vec<*const c_char> = paths.iter().map(|path| path.as_ptr()).collect();
    // SAFETY: each pointer is to a C string in `paths`, which outlives the call, and the callee
    // lets no exception out.
    if unsafe { check_files(pointers.as_ptr(), pointers.len()) } {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
