// SPDX-License-Identifier: MIT
//! A client: waits until pong runs, then calls it three times.

fn main() {
    let mut lines = std::io::stdin().lines().map_while(Result::ok);

    println!("@supervisor: watch pong");
    lines.find(|line| line == "VYOMA_SYSTEM:up:pong");

    for round in 1..=3 {
        println!("@pong: ping {round}");
        println!("ping got: {}", lines.next().unwrap_or_default());
    }
}
