//! Finding out who is calling. These come before there is a caller, and so are not operations.
//!
//! A stored token, and what a client has, are read from the database for each request. So no node has a copy that
//! could outlive a revocation.

use trueshelf_core::Scope;
use trueshelf_core::client::Members;
use trueshelf_store::Credential;

use crate::stored_tokens::{SECRET_PREFIX, random_secret};
use crate::tokens::digest;
use crate::{Access, App, Caller, Error, Result, SESSION_LASTS, Token};

/// Starts the pass of a stored token's session, which is random and means nothing without its row.
const PASS_PREFIX: &str = "session_";

impl App {
    pub async fn has_tokens(&self) -> Result<bool> {
        Ok(!self.tokens.is_empty() || self.engine.store().has_tokens().await?)
    }

    /// The holder of whichever of these secrets gives `access`. A proxy may have added one of its own.
    pub async fn authorise(&self, secrets: &[&str], access: Access) -> Result<Caller> {
        let offered: Vec<_> = secrets.iter().map(|secret| digest(secret)).collect();
        let in_file = self.tokens.among(&offered);
        if let Some(token) = in_file.iter().find(|token| token.caller.role.allows(access)) {
            return self.holder_in_file(token).await;
        }
        let mut refusal =
            in_file.first().and_then(|token| token.caller.require(access).err()).map(Error::from);
        for secret in secrets.iter().filter(|secret| secret.starts_with(SECRET_PREFIX)) {
            match self.stored_holder(Credential::Secret(digest(secret))).await {
                Ok(Some(caller)) if caller.role.allows(access) => return Ok(caller),
                Ok(Some(caller)) => refusal = caller.require(access).err().map(Error::from),
                Ok(None) => {}
                Err(error) => refusal = Some(error),
            }
        }
        match refusal {
            Some(refusal) => Err(refusal),
            None => Err(Error::Unauthenticated(self.why_unknown(offered).await?)),
        }
    }

    /// A pass that signs in to the console as the holder of this secret.
    pub async fn sign_in(&self, secret: &str) -> Result<String> {
        self.authorise(&[secret], Access::Read).await?;
        let in_file = self.tokens.among(&[digest(secret)]);
        let reader = in_file.iter().find(|token| token.caller.role.allows(Access::Read));
        if let Some(pass) = reader.and_then(|token| token.pass(self.now() + SESSION_LASTS)) {
            return Ok(pass);
        }
        let pass = random_secret(PASS_PREFIX)?;
        self.engine.store().start_session(digest(&pass), digest(secret), SESSION_LASTS).await?;
        Ok(pass)
    }

    /// A pass that signs in to the console as the file's token of this name, if there is such a token.
    pub fn start_session(&self, token_name: &str) -> Option<String> {
        self.tokens.named(token_name)?.pass(self.now() + SESSION_LASTS)
    }

    /// Whose session it is, unless it or its token has ended.
    pub async fn session_holder(&self, pass: &str) -> Result<Option<Caller>> {
        if pass.starts_with(PASS_PREFIX) {
            return match self.stored_holder(Credential::Session(digest(pass))).await {
                Err(Error::Unauthenticated(_)) => Ok(None),
                holder => holder,
            };
        }
        let Some((token, _)) = self.tokens.holder_of(pass, self.now()) else { return Ok(None) };
        if self.engine.store().has_session_ended(digest(pass)).await? {
            return Ok(None);
        }
        self.holder_in_file(&token).await.map(Some)
    }

    /// Ends a session on every node, and so for every copy of its pass.
    pub async fn end_session(&self, pass: &str) -> Result<()> {
        let store = self.engine.store();
        if let Some((_, expires)) = self.tokens.holder_of(pass, self.now()) {
            store.end_session(digest(pass), expires).await?;
        } else if store.find_token(Credential::Session(digest(pass))).await?.is_some() {
            store.delete_session(digest(pass)).await?;
        }
        Ok(())
    }

    async fn holder_in_file(&self, Token { caller, clients, .. }: &Token) -> Result<Caller> {
        let Some(mut members) = Members::of(&caller.scope) else { return Ok(caller.clone()) };
        members.extend(self.engine.store().members_of(clients.iter().cloned().collect()).await?);
        Ok(Caller { scope: members.into(), ..caller.clone() })
    }

    async fn stored_holder(&self, credential: Credential) -> Result<Option<Caller>> {
        let Some(token) = self.engine.store().find_token(credential).await? else { return Ok(None) };
        if token.status.has_expired(token.now) {
            return Err(Error::Unauthenticated("the token has expired"));
        }
        let unknown_role = |_| Error::Unauthenticated("the token has a role that only a later release knows");
        let role = token.status.role.parse().map_err(unknown_role)?;
        self.tokens.last_uses.note(self.engine.store(), &token).await;
        let scope = token.members.map_or(Scope::EVERYTHING, Scope::from);
        Ok(Some(Caller { name: token.status.name, role, scope }))
    }

    async fn why_unknown(&self, offered: Vec<[u8; 32]>) -> Result<&'static str> {
        if !self.has_tokens().await? {
            Ok(
                "no token is configured: run `trueshelf tokens create`, or add [[http.tokens]] to trueshelf.toml and \
                send SIGHUP",
            )
        } else if offered.is_empty() {
            Ok("send a token, as `Authorization: Bearer TOKEN` or `x-api-key: TOKEN`")
        } else {
            self.tokens.guesses.slow_down(offered).await;
            Ok("the token is not a configured one, or was revoked")
        }
    }
}
