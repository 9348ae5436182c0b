//! Encrypting the refresh tokens of stored sellers, with ChaCha20-Poly1305.
//!
//! A sealed token is a random nonce, then the ciphertext and its tag. The seller and region are the associated
//! data, so a token that is copied to another row doesn't open.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::{SecureRandom, SystemRandom};
use secrecy::{ExposeSecret, SecretString};
use trueshelf_amazon::SecretSource;
use trueshelf_core::{Region, SellerId};

const SHORTEST_KEY: usize = 32;

/// `secret_key`, which seals and opens, and `old_secret_keys`, which only open. Errors are for the operator.
#[derive(Clone, Default)]
pub struct SecretKeys {
    pub current: Option<SecretSource>,
    pub old: Vec<SecretSource>,
}

impl SecretKeys {
    /// Whether a token could be sealed now.
    pub fn check(&self) -> Result<(), String> {
        self.current().map(drop)
    }

    pub(super) fn seal(
        &self,
        seller: &SellerId,
        region: Region,
        token: &SecretString,
    ) -> Result<Vec<u8>, String> {
        let mut nonce = [0; NONCE_LEN];
        SystemRandom::new().fill(&mut nonce).map_err(|_| "the system gave no random bytes")?;
        let mut sealed = token.expose_secret().as_bytes().to_vec();
        self.current()?
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), owner(seller, region), &mut sealed)
            .map_err(|_| "the refresh token can't be encrypted")?;
        Ok([&nonce, sealed.as_slice()].concat())
    }

    pub(super) fn open(
        &self,
        seller: &SellerId,
        region: Region,
        sealed: &[u8],
    ) -> Result<SecretString, String> {
        let open_with = |key: LessSafeKey| {
            let (nonce, rest) = sealed.split_first_chunk()?;
            let mut bytes = rest.to_vec();
            let token =
                key.open_in_place(Nonce::assume_unique_for_key(*nonce), owner(seller, region), &mut bytes);
            str::from_utf8(token.ok()?).ok().map(SecretString::from)
        };
        let old = self.old.iter().filter_map(|source| derive(source).ok());
        self.current().into_iter().chain(old).find_map(open_with).ok_or_else(|| {
            self.check().err().unwrap_or_else(|| {
                format!("`secret_key` is not the key that the refresh token of {seller} ({region}) was encrypted with")
            })
        })
    }

    fn current(&self) -> Result<LessSafeKey, String> {
        let source = self.current.as_ref().ok_or(
            "the configuration has no `secret_key`, which encrypts the refresh tokens of sellers that are added \
             while running",
        )?;
        derive(source).map_err(|problem| format!("`secret_key` can't be used: {problem}"))
    }
}

fn derive(source: &SecretSource) -> Result<LessSafeKey, String> {
    let text = source()?;
    if text.expose_secret().len() < SHORTEST_KEY {
        return Err(format!(
            "it must have at least {SHORTEST_KEY} characters, as `openssl rand -hex 32` gives"
        ));
    }
    let secret = Salt::new(HKDF_SHA256, b"trueshelf").extract(text.expose_secret().as_bytes());
    let key =
        secret.expand(&[b"refresh tokens"], &CHACHA20_POLY1305).expect("a key is shorter than HKDF's limit");
    Ok(LessSafeKey::new(UnboundKey::from(key)))
}

fn owner(seller: &SellerId, region: Region) -> Aad<String> {
    Aad::from(format!("{region} {seller}"))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn keys(current: &str, old: &[&str]) -> SecretKeys {
        let source = |text: &str| -> SecretSource {
            let text = text.repeat(32);
            Arc::new(move || Ok(text.as_str().into()))
        };
        SecretKeys { current: Some(source(current)), old: old.iter().copied().map(source).collect() }
    }

    #[test]
    fn a_token_opens_only_whole_with_its_own_key_and_for_its_own_seller_and_region() {
        let [seller, other] = ["A1", "A2"].map(|id| id.parse::<SellerId>().unwrap());
        let seal = || keys("a", &[]).seal(&seller, Region::Na, &"Atzr|x".into()).unwrap();
        let sealed = seal();
        assert_ne!(sealed, seal());
        for right in [keys("a", &[]), keys("b", &["c", "a"])] {
            assert_eq!(right.open(&seller, Region::Na, &sealed).unwrap().expose_secret(), "Atzr|x");
        }
        assert!(keys("b", &["c"]).open(&seller, Region::Na, &sealed).unwrap_err().contains("is not the key"));
        assert!(keys("a", &[]).open(&other, Region::Na, &sealed).is_err());
        assert!(keys("a", &[]).open(&seller, Region::Eu, &sealed).is_err());
        assert!(
            (0..sealed.len()).all(|end| keys("a", &[]).open(&seller, Region::Na, &sealed[..end]).is_err())
        );
    }

    #[test]
    fn a_short_or_missing_key_is_named_as_the_fault() {
        assert!(keys("", &[]).check().unwrap_err().contains("at least 32"));
        assert!(SecretKeys::default().check().unwrap_err().contains("no `secret_key`"));
    }
}
