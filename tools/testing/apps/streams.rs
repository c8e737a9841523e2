// SPDX-License-Identifier: MIT
//! Calls the methods of WASI's streams with no library in between, rightly and wrongly.
//! Each case first uses its streams twice, since the runner's short cut begins at the second call.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A `result` with a list or a `stream-error` in it, and with room for a `u64`.
#[repr(C, align(8))]
#[derive(Default)]
struct Returned([u32; 4]);

const PAST_THE_END: usize = 0xffff_fff0;

#[link(wasm_import_module = "wasi:io/streams@0.2.0")]
unsafe extern "C" {
    #[link_name = "[method]input-stream.read"]
    fn read(stream: u32, len: u64, result: *mut Returned);
    #[link_name = "[method]input-stream.blocking-read"]
    fn blocking_read(stream: u32, len: u64, result: *mut Returned);
    #[link_name = "[method]input-stream.subscribe"]
    safe fn subscribe(stream: u32) -> u32;
    #[link_name = "[method]output-stream.check-write"]
    fn check_write(stream: u32, result: *mut Returned);
    #[link_name = "[method]output-stream.blocking-write-and-flush"]
    fn write(stream: u32, bytes: *const u8, len: usize, result: *mut Returned);
    #[link_name = "[resource-drop]output-stream"]
    safe fn drop_output(stream: u32);
}

#[link(wasm_import_module = "wasi:io/poll@0.2.0")]
unsafe extern "C" {
    #[link_name = "[method]pollable.block"]
    safe fn block(pollable: u32);
}

#[link(wasm_import_module = "wasi:cli/stdin@0.2.0")]
unsafe extern "C" {
    #[link_name = "get-stdin"]
    safe fn get_stdin() -> u32;
}

#[link(wasm_import_module = "wasi:cli/stdout@0.2.0")]
unsafe extern "C" {
    #[link_name = "get-stdout"]
    safe fn get_stdout() -> u32;
}

#[link(wasm_import_module = "wasi:cli/stderr@0.2.0")]
unsafe extern "C" {
    #[link_name = "get-stderr"]
    safe fn get_stderr() -> u32;
}

static ALLOCATOR_CALLS_OUT: AtomicBool = AtomicBool::new(false);

struct Allocator;

unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if ALLOCATOR_CALLS_OUT.load(Relaxed) {
            get_stdout();
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Returns whether it worked.
fn print(stream: u32, bytes: &[u8]) -> bool {
    let mut result = Returned([!0; 4]);
    unsafe { write(stream, bytes.as_ptr(), bytes.len(), &mut result) };
    result.0[0] & 0xff == 0
}

/// Reads up to three bytes by `method`. `None` is the end of the input.
fn take(method: unsafe extern "C" fn(u32, u64, *mut Returned), stream: u32) -> Option<Vec<u8>> {
    let mut result = Returned([!0; 4]);
    unsafe { method(stream, 3, &mut result) };
    let [case, first, len, _] = result.0;
    if case & 0xff != 0 {
        assert_eq!(first & 0xff, 1, "the error is not 'closed'");
        return None;
    }
    Some(unsafe { Vec::from_raw_parts(first as *mut u8, len as usize, len as usize) })
}

/// Reads as Python does: it waits only when a read has found nothing.
fn echo(input: u32, output: u32) {
    let (readable, mut waited) = (subscribe(input), false);
    while let Some(bytes) = take(read, input) {
        assert!(!(waited && bytes.is_empty()), "the wait ended with nothing to read");
        waited = bytes.is_empty();
        if waited {
            block(readable);
        }
        assert!(print(output, &bytes));
    }
}

fn go_wrong(how: &str, input: u32, output: u32) {
    let mut result = Returned::default();
    let (text, past_the_end) = (b"wrong\n".as_ptr(), PAST_THE_END as *mut Returned);
    for _ in 0..2 {
        print(output, &take(blocking_read, input).unwrap_or_default());
    }
    unsafe {
        match how {
            "bytes" => write(output, text, PAST_THE_END, &mut result),
            "write-result" => write(output, text, 0, past_the_end),
            "read-result" => blocking_read(input, 1, past_the_end),
            "alignment" => check_write(output, (&raw mut result).byte_add(4)),
            "input" => write(input, text, 6, &mut result),
            "dropped" => {
                drop_output(output);
                write(output, text, 6, &mut result);
            }
            _ => {
                ALLOCATOR_CALLS_OUT.store(true, Relaxed);
                blocking_read(input, 1, &mut result);
            }
        }
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let (input, output) = (get_stdin(), get_stdout());
    match args[1].as_str() {
        "echo" => echo(input, output),
        "reuse" => {
            assert!(print(output, b"out") && print(output, b"put\n"));
            drop_output(output);
            assert_eq!(get_stderr(), output);
            assert!(print(output, b"err") && print(output, b"or\n"));
        }
        "print" => {
            let worked: Vec<_> =
                args[2..].iter().map(|text| print(output, text.as_bytes())).collect();
            eprintln!("{worked:?}");
        }
        how => go_wrong(how, input, output),
    }
}
