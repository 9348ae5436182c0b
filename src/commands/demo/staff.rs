use anyhow::Result;
use trueshelf_app::{App, Caller, Operation};

/// The people of the demo, who ask for what a user can and nothing else.
#[derive(Clone)]
pub(super) struct Staff(pub(super) App);

impl Staff {
    pub(super) async fn call<O: Operation>(&self, request: O) -> Result<O::Output> {
        Ok(self.0.call(&Caller::local("demo".to_owned()), request).await?)
    }
}
