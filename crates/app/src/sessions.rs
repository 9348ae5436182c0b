//! Finding out who is calling. These come before there is a caller, and so are not operations.

use sha2::{Digest, Sha256};

use crate::{Access, App, Caller, Result};

impl App {
    pub fn has_tokens(&self) -> bool {
        !self.tokens.is_empty()
    }

    /// The holder of whichever of these secrets gives `access`. A proxy may have added one of its own.
    pub async fn authorise(&self, secrets: &[&str], access: Access) -> Result<Caller> {
        self.tokens.authorise(secrets, access).await
    }

    /// A pass that signs in to the console as the token of this name, if there is such a token.
    pub fn start_session(&self, token_name: &str) -> Option<String> {
        self.tokens.pass(token_name, self.now())
    }

    /// Whose session it is, unless it has run out or was signed out of.
    pub async fn session_holder(&self, pass: &str) -> Result<Option<Caller>> {
        let Some((caller, _)) = self.tokens.holder_of(pass, self.now()) else { return Ok(None) };
        let has_ended = self.engine.store().has_session_ended(Sha256::digest(pass).into()).await?;
        Ok((!has_ended).then_some(caller))
    }

    /// Ends a session on every node, and so for every copy of its pass.
    pub async fn end_session(&self, pass: &str) -> Result<()> {
        if let Some((_, expires)) = self.tokens.holder_of(pass, self.now()) {
            self.engine.store().end_session(Sha256::digest(pass).into(), expires).await?;
        }
        Ok(())
    }
}
