// SPDX-License-Identifier: MIT
//! Tells the binding its target, and a fingerprint of its engine for the cache.

/// The fingerprint has only these in it, so that one machine can fill the cache of another.
const SOURCES: [&str; 4] = [
    include_str!("Cargo.toml"),
    include_str!("compiler/Cargo.toml"),
    include_str!("Cargo.lock"),
    include_str!("src/engine.rs"),
];

/// The hashers of `std` may change from one release of Rust to the next.
fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn main() {
    let target = std::env::var("TARGET").expect("cargo sets TARGET");
    println!("cargo::rustc-env=TARGET={target}");
    println!("cargo::rustc-env=ENGINE_ID={}", fnv1a(&SOURCES.concat()));
}
