//! What a receiver said as it refused, made fit to store and show.
//!
//! A reply can be endless, and can echo the URL, which often has a secret in it. An echo may be escaped or cut
//! short, so the URL is looked for word by word.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use http_body_util::BodyExt;
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use tokio::time::timeout;
use trueshelf_amazon::BodyStream;
use trueshelf_core::words::shortened;
use url::{Position, Url};

const READ_BYTES: usize = 4096;
const READ_FOR: Duration = Duration::from_secs(2);
const KEPT_CHARS: usize = 300;
/// A shorter word that is part of another is most likely so by chance.
const TELLING_CHARS: usize = 5;

pub(super) async fn read(mut body: BodyStream, url: &SecretString) -> Option<String> {
    let mut bytes = Vec::new();
    let reading = async {
        while bytes.len() < READ_BYTES
            && let Some(Ok(frame)) = body.frame().await
        {
            bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
        }
    };
    // What has come by then is enough.
    let _ = timeout(READ_FOR, reading).await;
    bytes.truncate(READ_BYTES);
    let text = without_secrets(&String::from_utf8_lossy(&bytes), &Url::parse(url.expose_secret()).ok()?);
    let line = text.replace(char::is_control, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then(|| shortened(&line, KEPT_CHARS))
}

fn without_secrets(reply: &str, url: &Url) -> String {
    let private = private_text(url).to_lowercase();
    let secrets: Vec<_> = private.split(is_between_words).filter(|word| !word.is_empty()).collect();
    let is_within = |part: &str, whole: &str| part.len() >= TELLING_CHARS && whole.contains(part);
    let is_secret = |word: &str| {
        secrets.iter().any(|secret| word == *secret || is_within(word, secret) || is_within(secret, word))
    };
    let hidden = |piece: &str| {
        let word = piece.trim_end_matches(is_between_words);
        if is_secret(&word.to_lowercase()) {
            format!("…{}", &piece[word.len()..])
        } else {
            piece.to_owned()
        }
    };
    reply.split_inclusive(is_between_words).map(hidden).collect()
}

/// All of a URL that can be a secret, in each spelling that its receiver sees or makes.
fn private_text(url: &Url) -> String {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let rest = &url[Position::BeforePath..];
    let mut parts = vec![rest.to_owned(), decoded(rest)];
    // Some services put the secret in the host's name.
    let labels = url.domain().into_iter().flat_map(|domain| domain.split('.'));
    parts.extend(labels.filter(|label| label.len() >= 2 * TELLING_CHARS).map(str::to_owned));
    if !url.username().is_empty() || url.password().is_some() {
        let credentials =
            format!("{}:{}", decoded(url.username()), decoded(url.password().unwrap_or_default()));
        parts.extend([STANDARD_NO_PAD.encode(&credentials), credentials]);
    }
    parts.join(" ")
}

fn is_between_words(character: char) -> bool {
    !character.is_alphanumeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_of_the_url_is_kept_however_it_is_echoed() {
        let url = "https://ops:p%40ss@erp.example/in/T0KEN123?key=abc".parse().unwrap();
        for (reply, expected) in [
            ("price must be above 0", "price must be above 0"),
            ("Cannot POST /in/T0KEN123?key=abc", "Cannot POST /…/…?…=…"),
            (r#"{"path":"\/t0ken123"}"#, r#"{"path":"\/…"}"#),
            ("next=%2FT0KEN123 was cut at T0KEN", "next=%… was cut at …"),
            ("Basic b3BzOnBAc3M= is ops:p@ss", "Basic …= is …:…@…"),
        ] {
            assert_eq!(without_secrets(reply, &url), expected);
        }
    }
}
