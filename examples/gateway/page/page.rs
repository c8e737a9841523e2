// SPDX-License-Identifier: MIT
//! Keeps a page with the newest value of each topic, for any web server to serve.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead};

fn write_page(values: &BTreeMap<String, String>) -> io::Result<()> {
    let mut page = String::from("<!doctype html><meta charset=utf-8><title>Gateway</title><pre>\n");

    for (topic, value) in values {
        page += &format!("{topic} {}\n", value.replace('&', "&amp;").replace('<', "&lt;"));
    }
    // By a rename, so that no reader sees half a page.
    fs::write("/data/index.new", page + "</pre>\n")?;
    fs::rename("/data/index.new", "/data/index.html")
}

fn main() -> io::Result<()> {
    let mut values = BTreeMap::new();

    // A dead app's kept values go, but a subscriber must watch it to learn that.
    for app in ["meter", "gps", "alarm"] {
        println!("@supervisor: watch {app}");
    }
    write_page(&values)?;
    for line in io::stdin().lock().split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let before = values.clone();

        match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            ["VYOMA_TOPIC", topic, value] => {
                values.insert(topic.to_string(), value.to_string());
            }
            // In this box, a topic begins with the name of its publisher.
            ["VYOMA_SYSTEM", "down", death] => {
                values.retain(|topic, _| topic.split('/').next() != death.split(' ').next());
            }
            _ => {}
        }
        if values != before {
            write_page(&values)?;
        }
    }
    Ok(())
}
