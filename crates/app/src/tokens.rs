//! Tokens, and the passes that stand for a token in a session of the console.

use std::sync::Arc;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::watch;
use trueshelf_core::Scope;

use crate::guessing::Guesses;
use crate::{Access, Caller, Error, Result, Role};

pub const SESSION_LASTS: Duration = Duration::from_hours(12);

/// One caller's credential.
#[derive(Clone)]
pub struct Token {
    caller: Caller,
    /// Digests are all one length, so comparing them in constant time reveals not even that.
    digest: [u8; 32],
}

impl Token {
    pub fn new(name: String, role: Role, secret: &SecretString) -> Self {
        Self {
            caller: Caller { name, role, scope: Scope::EVERYTHING },
            digest: Sha256::digest(secret.expose_secret()).into(),
        }
    }

    /// The same token, for only what is in `scope`.
    pub fn within(mut self, scope: Scope) -> Self {
        self.caller.scope = scope;
        self
    }

    /// Keyed by the token, so any node can check it, and changing the token ends it. Its time is exact enough
    /// to tell two sessions of one token apart.
    fn pass(&self, expires: Timestamp) -> String {
        let expires = expires.as_microsecond();
        let mac = Hmac::<Sha256>::new_from_slice(&self.digest).expect("HMAC takes a key of any length");
        let mac = mac.chain_update(format!("console {expires} {}", self.caller.name)).finalize();
        format!("{expires}.{}", hex::encode(mac.into_bytes()))
    }
}

/// The tokens in force. Clones share them.
#[derive(Clone, Default)]
pub struct Tokens {
    in_force: watch::Sender<Arc<[Token]>>,
    guesses: Arc<Guesses>,
}

impl Tokens {
    /// Puts these in force, and no others.
    pub fn replace(&self, tokens: Vec<Token>) {
        self.in_force.send_replace(tokens.into());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.in_force.borrow().is_empty()
    }

    pub(crate) fn pass(&self, name: &str, now: Timestamp) -> Option<String> {
        let tokens = self.in_force.borrow();
        Some(tokens.iter().find(|token| token.caller.name == name)?.pass(now + SESSION_LASTS))
    }

    /// Whose pass it is, and when it expires.
    pub(crate) fn holder_of(&self, pass: &str, now: Timestamp) -> Option<(Caller, Timestamp)> {
        let expires = Timestamp::from_microsecond(pass.split_once('.')?.0.parse().ok()?).ok()?;
        let is_its = |token: &&Token| token.pass(expires).as_bytes().ct_eq(pass.as_bytes()).into();
        let caller = self.in_force.borrow().iter().find(is_its)?.caller.clone();
        (now < expires).then_some((caller, expires))
    }

    pub(crate) async fn authorise(&self, secrets: &[&str], access: Access) -> Result<Caller> {
        let tokens = self.in_force.borrow().clone();
        if tokens.is_empty() {
            return Err(Error::Unauthenticated(
                "no token is configured: add [[http.tokens]] to trueshelf.toml and send SIGHUP",
            ));
        }
        let offered: Vec<[u8; 32]> = secrets.iter().map(|secret| Sha256::digest(secret).into()).collect();
        if offered.is_empty() {
            return Err(Error::Unauthenticated(
                "send a token, as `Authorization: Bearer TOKEN` or `x-api-key: TOKEN`",
            ));
        }
        let is_offered = |token: &&Token| offered.iter().any(|digest| digest.ct_eq(&token.digest).into());
        let known: Vec<_> = tokens.iter().filter(is_offered).map(|token| &token.caller).collect();
        let Some(&caller) = known.iter().find(|caller| caller.role.allows(access)).or(known.first()) else {
            self.guesses.slow_down(offered).await;
            return Err(Error::Unauthenticated("the token is not a configured one"));
        };
        caller.require(access)?;
        Ok(caller.clone())
    }
}
