// SPDX-License-Identifier: MIT
//! An app in the manner of VyomaOS: one loop over stdin for keys, answers and messages.

use std::io::{self, BufRead};

fn main() {
    println!("@supervisor: list");
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        if let Some(key) = line.trim().strip_prefix("VYOMA_INPUT:key:") {
            println!("key {key}");
        } else if let Some(answer) = line.strip_prefix("REPLY:") {
            eprintln!("[menu] apps: {answer}");
        } else {
            println!("@reply: menu got {line}");
        }
    }
}
