//! Signatures by the Standard Webhooks scheme, version 1.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

const SHORTEST_KEY_BYTES: usize = 24;

/// A webhook's secret.
#[derive(Clone)]
pub struct SigningKey(Hmac<Sha256>);

impl SigningKey {
    /// Reads `whsec_` and the key in base64. The error never quotes it.
    pub fn parse(secret: &SecretString) -> Result<Self, String> {
        Self::of_at_least(SHORTEST_KEY_BYTES, secret)
    }

    /// The same for a key that is being replaced, which may be because it is too short.
    pub fn parse_previous(secret: &SecretString) -> Result<Self, String> {
        Self::of_at_least(1, secret)
    }

    fn of_at_least(bytes: usize, secret: &SecretString) -> Result<Self, String> {
        let text = secret.expose_secret();
        let problem = match STANDARD.decode(text.strip_prefix("whsec_").unwrap_or(text)) {
            Ok(key) if key.len() >= bytes => {
                return Ok(Self(Hmac::new_from_slice(&key).expect("HMAC takes a key of any length")));
            }
            Ok(_) => format!("expected a key of at least {SHORTEST_KEY_BYTES} bytes"),
            Err(_) => "expected whsec_ and a key in base64".to_owned(),
        };
        Err(format!("{problem}, as `echo whsec_$(openssl rand -base64 32)` prints"))
    }

    fn sign(&self, id: &str, timestamp: i64, body: &str) -> String {
        let signature =
            self.0.clone().chain_update(format!("{id}.{timestamp}.")).chain_update(body).finalize();
        format!("v1,{}", STANDARD.encode(signature.into_bytes()))
    }
}

/// The `webhook-signature` header: a signature by each key, of which a receiver needs to know only one.
pub(super) fn signatures(keys: &[SigningKey], id: &str, timestamp: i64, body: &str) -> String {
    keys.iter().map(|key| key.sign(id, timestamp, body)).collect::<Vec<_>>().join(" ")
}
