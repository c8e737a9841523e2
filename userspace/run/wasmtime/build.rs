// SPDX-License-Identifier: MIT
//! Tells the binding its target, and a fingerprint of its engine for the cache.

use std::hash::{DefaultHasher, Hash, Hasher};

fn main() {
    let target = std::env::var("TARGET").expect("cargo sets TARGET");
    let mut hasher = DefaultHasher::new();
    target.hash(&mut hasher);
    include_str!("Cargo.toml").hash(&mut hasher);
    include_str!("compiler/Cargo.toml").hash(&mut hasher);
    include_str!("Cargo.lock").hash(&mut hasher);
    include_str!("src/engine.rs").hash(&mut hasher);
    println!("cargo::rustc-env=TARGET={target}");
    println!("cargo::rustc-env=ENGINE_ID={}", hasher.finish());
}
