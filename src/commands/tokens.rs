use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::stored_tokens::{CreateToken, ListTokens, RevokeToken};

use super::context::Context;
use crate::exit::Exit;
use crate::output::{access, note, plain};

#[derive(Subcommand)]
pub(super) enum Tokens {
    List(ListTokens),
    Create(CreateToken),
    Revoke(RevokeToken),
}

impl Tokens {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let now = context.app.now();
        match self {
            Self::List(request) => context.list(request, |tokens| access::tokens(tokens, now)).await,
            Self::Create(request) => {
                // Only the secret goes to standard output, so that it can be sent straight to a file.
                let shown = context.show(request, |created| {
                    note(&access::created_token(&created.token));
                    created.secret.clone()
                });
                shown.await
            }
            Self::Revoke(request) => {
                let words = |name| plain(&format!("{name} is revoked, and its sessions have ended."));
                context.show(request, |token| words(token.name.clone())).await
            }
        }
    }
}
