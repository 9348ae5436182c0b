//! Tokens, roles, and the passes that stand for a token in the console.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::watch;

use crate::guessing::Guesses;
use crate::problem::Problem;

pub(crate) const PASS_LASTS: Duration = Duration::from_hours(12);

/// What a token may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// Everything.
    Admin,
    /// Daily work, and nothing that erases.
    Operator,
    /// Look, and change nothing.
    Read,
    /// Send events, and nothing else.
    Push,
}

/// What a route needs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Push,
    Read,
    Operate,
    Administer,
}

impl Role {
    pub(crate) fn allows(self, access: Access) -> bool {
        match self {
            Self::Admin => true,
            Self::Operator => access != Access::Administer,
            Self::Read => access == Access::Read,
            Self::Push => access == Access::Push,
        }
    }
}

/// One caller's credential.
#[derive(Clone)]
pub struct Token {
    name: String,
    role: Role,
    /// Digests are all one length, so comparing them in constant time reveals not even that.
    digest: [u8; 32],
}

impl Token {
    /// `name` is recorded with what the token does.
    pub fn new(name: String, role: Role, secret: &SecretString) -> Self {
        Self { name, role, digest: Sha256::digest(secret.expose_secret()).into() }
    }

    fn caller(&self) -> Caller {
        Caller { name: self.name.clone(), role: self.role }
    }

    /// Keyed by the token, so any node can check it, and changing the token ends it. Its time is exact enough
    /// to tell two sessions of one token apart.
    fn pass(&self, expires: Timestamp) -> String {
        let expires = expires.as_microsecond();
        let mac = Hmac::<Sha256>::new_from_slice(&self.digest).expect("HMAC takes a key of any length");
        let mac = mac.chain_update(format!("console {expires} {}", self.name)).finalize();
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

    /// What signs in to the console as the token of this name, for the next twelve hours.
    pub fn pass(&self, name: &str, now: Timestamp) -> Option<String> {
        let tokens = self.in_force.borrow();
        Some(tokens.iter().find(|token| token.name == name)?.pass(now + PASS_LASTS))
    }

    pub(crate) fn holder_of(&self, pass: &str, now: Timestamp) -> Option<Caller> {
        let expires = expiry_of(pass).filter(|expires| now < *expires)?;
        let is_its = |token: &&Token| token.pass(expires).as_bytes().ct_eq(pass.as_bytes()).into();
        self.in_force.borrow().iter().find(is_its).map(Token::caller)
    }

    pub(crate) fn are_none(&self) -> bool {
        self.in_force.borrow().is_empty()
    }

    pub(crate) async fn authorise(&self, offered: &[&str], access: Access) -> Result<Caller, Problem> {
        let unauthorised = |detail: &str| Problem::new(StatusCode::UNAUTHORIZED, detail);
        let tokens = self.in_force.borrow().clone();
        if tokens.is_empty() {
            return Err(unauthorised(
                "no token is configured: add [[http.tokens]] to trueshelf.toml and send SIGHUP",
            ));
        }
        let offered: Vec<[u8; 32]> = offered.iter().map(|secret| Sha256::digest(secret).into()).collect();
        if offered.is_empty() {
            return Err(unauthorised("send a token, as `Authorization: Bearer TOKEN` or `x-api-key: TOKEN`"));
        }
        let is_offered = |token: &&Token| offered.iter().any(|digest| digest.ct_eq(&token.digest).into());
        let known: Vec<_> = tokens.iter().filter(is_offered).collect();
        let best = known.iter().find(|token| token.role.allows(access)).or(known.first());
        let Some(token) = best else {
            self.guesses.slow_down(offered).await;
            return Err(unauthorised("the token is not a configured one"));
        };
        token.caller().needing(access)
    }
}

pub(crate) fn expiry_of(pass: &str) -> Option<Timestamp> {
    Timestamp::from_microsecond(pass.split_once('.')?.0.parse().ok()?).ok()
}

/// Whose token a request came with.
#[derive(Debug, Clone)]
pub(crate) struct Caller {
    pub(crate) name: String,
    pub(crate) role: Role,
}

impl Caller {
    pub(crate) fn needing(self, access: Access) -> Result<Self, Problem> {
        if self.role.allows(access) {
            return Ok(self);
        }
        // EventBridge retries a 401 and drops a 403, so a botched rotation then loses no event.
        let status = if access == Access::Push { StatusCode::UNAUTHORIZED } else { StatusCode::FORBIDDEN };
        Err(Problem::new(status, format!("a token with the role `{}` can't use this route", self.role)))
    }
}

pub(crate) fn offered(headers: &HeaderMap) -> Vec<&str> {
    let text = |name| str::from_utf8(headers.get(name)?.as_bytes()).ok();
    let bearer = text(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, secret)| secret.trim());
    bearer.into_iter().chain(text("x-api-key")).collect()
}

/// The name of the token that a request came with.
#[derive(Debug, Clone)]
pub(crate) struct Actor(pub(crate) String);

pub(crate) async fn require(
    State((tokens, access)): State<(Tokens, Access)>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let caller = tokens.authorise(&offered(request.headers()), access).await?;
    request.extensions_mut().insert(Actor(caller.name));
    Ok(next.run(request).await)
}
