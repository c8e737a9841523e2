// SPDX-License-Identifier: MIT
//! Answers "power" or "voltage" with that reading and the position, by calling both drivers.
//! It never waits for either, so any number of clients can ask at once.

use std::collections::HashMap;
use std::io::BufRead;

struct Request {
    client: String, // "@NAME", or "@NAME#ID" if it made a call
    meter: Option<String>,
    gps: Option<String>,
}

/// Notes the outcome of a call, and answers the client once both are in.
/// Each call has exactly one outcome, so no request is left behind.
fn note(requests: &mut HashMap<String, Request>, tag: &str, outcome: String) {
    let Some((driver, number)) = tag.split_once('-') else { return };
    let Some(request) = requests.get_mut(number) else { return };

    match driver {
        "meter" => request.meter = Some(outcome),
        _ => request.gps = Some(outcome),
    }
    if let Request { client, meter: Some(meter), gps: Some(gps) } = request {
        println!("{client}: meter={meter} gps={gps}");
        requests.remove(number);
    }
}

fn main() {
    let mut requests = HashMap::new();
    let mut number = 0u64;

    // Well within the 5 s that a client waits, so that it still gets the other driver's half.
    println!("@supervisor: deadline 2000");
    for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);

        // With show_sender, only a client's line begins with "@".
        if let Some((client, question)) = line.split_once(": ").filter(|_| line.starts_with('@')) {
            number += 1;
            let request = Request { client: client.to_string(), meter: None, gps: None };
            requests.insert(number.to_string(), request);
            println!("@meter?meter-{number}: {question}");
            println!("@gps?gps-{number}: position");
            continue;
        }
        match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            ["VYOMA_ANSWER", tag, text] => note(&mut requests, tag, text.to_string()),
            ["VYOMA_FAILED", tag, reason] => note(&mut requests, tag, format!("failed:{reason}")),
            _ => {}
        }
    }
}
