//! Tokens and roles.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::watch;

use crate::problem::Problem;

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
    Erase,
}

impl Role {
    fn allows(self, access: Access) -> bool {
        match self {
            Self::Admin => true,
            Self::Operator => access != Access::Erase,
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
}

/// The tokens in force. Clones share them.
#[derive(Clone, Default)]
pub struct Tokens(watch::Sender<Arc<[Token]>>);

impl Tokens {
    /// Puts these in force, and no others.
    pub fn replace(&self, tokens: Vec<Token>) {
        self.0.send_replace(tokens.into());
    }

    fn authorise(&self, headers: &HeaderMap, access: Access) -> Result<Actor, Problem> {
        let unauthorised = |detail: &str| Problem::new(StatusCode::UNAUTHORIZED, detail);
        let tokens = self.0.borrow().clone();
        if tokens.is_empty() {
            return Err(unauthorised(
                "no token is configured: add [[http.tokens]] to trueshelf.toml and send SIGHUP",
            ));
        }
        let offered: Vec<[u8; 32]> = offered(headers).map(|secret| Sha256::digest(secret).into()).collect();
        if offered.is_empty() {
            return Err(unauthorised("send a token, as `Authorization: Bearer TOKEN` or `x-api-key: TOKEN`"));
        }
        let is_offered = |token: &&Token| offered.iter().any(|digest| digest.ct_eq(&token.digest).into());
        let known: Vec<_> = tokens.iter().filter(is_offered).collect();
        if let Some(token) = known.iter().find(|token| token.role.allows(access)) {
            return Ok(Actor(token.name.clone()));
        }
        let token = known.first().ok_or_else(|| unauthorised("the token is not a configured one"))?;
        // EventBridge retries a 401 and drops a 403, so a botched rotation then loses no event.
        let status = if access == Access::Push { StatusCode::UNAUTHORIZED } else { StatusCode::FORBIDDEN };
        Err(Problem::new(status, format!("a token with the role `{}` can't use this route", token.role)))
    }
}

fn offered(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let text = |name| str::from_utf8(headers.get(name)?.as_bytes()).ok();
    let bearer = text(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, secret)| secret.trim());
    bearer.into_iter().chain(text("x-api-key"))
}

/// The name of the token that a request came with.
#[derive(Debug, Clone)]
pub(crate) struct Actor(pub(crate) String);

pub(crate) async fn require(
    State((tokens, access)): State<(Tokens, Access)>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let actor = tokens.authorise(request.headers(), access)?;
    request.extensions_mut().insert(actor);
    Ok(next.run(request).await)
}
