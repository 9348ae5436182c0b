//! The configuration file's tokens, and the passes that stand for one in a session of the console.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::watch;
use trueshelf_core::Scope;
use trueshelf_core::client::{ClientName, Members};
use trueshelf_core::token::{Reach, TokenStatus};

use crate::guessing::Guesses;
use crate::last_use::LastUses;
use crate::{Caller, Role};

pub const SESSION_LASTS: Duration = Duration::from_hours(12);

/// One caller's credential.
#[derive(Clone)]
pub struct Token {
    /// Its scope lacks what `clients` have, which is looked up for each request.
    pub(crate) caller: Caller,
    pub(crate) clients: BTreeSet<ClientName>,
    /// Digests are all one length, so comparing them in constant time reveals not even that.
    digest: Option<[u8; 32]>,
}

impl Token {
    pub fn new(name: String, role: Role, secret: &SecretString) -> Self {
        Self { digest: Some(digest(secret.expose_secret())), ..Self::without_secret(name, role) }
    }

    /// One that is listed and lets no one in. A command has these, since its shell may lack the secrets.
    pub fn without_secret(name: String, role: Role) -> Self {
        Self {
            caller: Caller { name, role, scope: Scope::EVERYTHING },
            clients: BTreeSet::new(),
            digest: None,
        }
    }

    /// The same token, for only what is in `scope`.
    pub fn within(mut self, scope: Scope) -> Self {
        self.caller.scope = scope;
        self
    }

    /// The same token, for only what `reach` names.
    pub fn reaching(self, Reach { clients, members }: Reach) -> Self {
        Self { clients, ..self.within(members.into()) }
    }

    fn status(&self) -> TokenStatus {
        let reach = |members| Reach { clients: self.clients.clone(), members };
        TokenStatus {
            name: self.caller.name.clone(),
            role: self.caller.role.to_string(),
            reach: Members::of(&self.caller.scope).map(reach),
            in_file: true,
            created_at: None,
            created_by: None,
            expires_at: None,
            last_used_at: None,
        }
    }

    /// Keyed by the token, so any node can check it, and changing the token ends it. The key is never in the
    /// database. Its time is exact enough to tell two sessions of one token apart.
    pub(crate) fn pass(&self, expires: Timestamp) -> Option<String> {
        let expires = expires.as_microsecond();
        let mac = Hmac::<Sha256>::new_from_slice(&self.digest?).expect("HMAC takes a key of any length");
        let mac = mac.chain_update(format!("console {expires} {}", self.caller.name)).finalize();
        Some(format!("{expires}.{}", hex::encode(mac.into_bytes())))
    }
}

/// The file's tokens that are in force. Clones share them.
#[derive(Clone, Default)]
pub struct Tokens {
    in_force: watch::Sender<Arc<[Token]>>,
    pub(crate) guesses: Arc<Guesses>,
    pub(crate) last_uses: Arc<LastUses>,
}

impl Tokens {
    /// Puts these in force, and no others.
    pub fn replace(&self, tokens: Vec<Token>) {
        self.in_force.send_replace(tokens.into());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.in_force.borrow().is_empty()
    }

    pub(crate) fn statuses(&self) -> Vec<TokenStatus> {
        self.in_force.borrow().iter().map(Token::status).collect()
    }

    pub(crate) fn named(&self, name: &str) -> Option<Token> {
        self.in_force.borrow().iter().find(|token| token.caller.name == name).cloned()
    }

    /// Whose pass it is, and when it expires.
    pub(crate) fn holder_of(&self, pass: &str, now: Timestamp) -> Option<(Token, Timestamp)> {
        let expires = Timestamp::from_microsecond(pass.split_once('.')?.0.parse().ok()?).ok()?;
        let is_its = |token: &&Token| {
            token.pass(expires).is_some_and(|its| its.as_bytes().ct_eq(pass.as_bytes()).into())
        };
        let token = self.in_force.borrow().iter().find(is_its)?.clone();
        (now < expires).then_some((token, expires))
    }

    /// Those whose secret has one of these digests.
    pub(crate) fn among(&self, offered: &[[u8; 32]]) -> Vec<Token> {
        let is_offered = |own: [u8; 32]| offered.iter().any(|digest| digest.ct_eq(&own).into());
        self.in_force.borrow().iter().filter(|token| token.digest.is_some_and(is_offered)).cloned().collect()
    }
}

pub(crate) fn digest(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}
