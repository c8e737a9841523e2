// SPDX-License-Identifier: MIT
//! For each line "HOST:PORT TEXT", uploads the text over `wasi:http`, and replies how it went.

use std::error::Error;

use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

fn upload(authority: &str, text: &str) -> Result<String, Box<dyn Error>> {
    let refused = |()| "the host refused a step";
    let length = ("content-length".to_owned(), text.len().to_string().into_bytes());
    let request = OutgoingRequest::new(Fields::from_list(&[length])?);
    request.set_method(&Method::Put).map_err(refused)?;
    request.set_scheme(Some(&Scheme::Https)).map_err(refused)?;
    request.set_authority(Some(authority)).map_err(refused)?;
    request.set_path_with_query(Some("/readings")).map_err(refused)?;
    let body = request.body().map_err(refused)?;
    let pending = outgoing_handler::handle(request, None)?;

    // If the request has failed, so do these; the response then says why.
    drop(body.write().map_err(refused)?.blocking_write_and_flush(text.as_bytes()));
    drop(OutgoingBody::finish(body, None));
    pending.subscribe().block();
    let response = pending.get().ok_or("no response")?.map_err(refused)??;
    let body = response.consume().map_err(refused)?;
    let answer = body.stream().map_err(refused)?.blocking_read(100)?;
    Ok(format!("{} {}", response.status(), String::from_utf8(answer)?))
}

fn main() {
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let (authority, text) = line.split_once(' ').unwrap_or_default();
        println!(
            "@reply: {}",
            upload(authority, text).unwrap_or_else(|error| format!("{error:?}"))
        );
    }
}
