//! Files that the console keeps from one page of an import to the next, so that no one has to choose one twice.

use bytes::Bytes;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;
use trueshelf_core::sheet::{self, Column, Layout};

use super::ImportOptions;
use crate::{Access, Call, Concerns, Error, Operation, Result};

/// Keeps a file for a while, and gives the id by which its sender can have it back.
pub struct KeepFile(pub Bytes);

impl Operation for KeepFile {
    type Output = String;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<String> {
        let id = id_of(call, self.0.clone()).await?;
        call.store().keep_upload(&id, &self.0).await?;
        Ok(id)
    }
}

/// The file that was kept under an id.
pub struct KeptFile(pub String);

impl Operation for KeptFile {
    type Output = Bytes;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Bytes> {
        let bytes = Bytes::from(call.store().upload(self.0.replace('\0', "")).await?);
        match id_of(call, bytes.clone()).await? == self.0 {
            true => Ok(bytes),
            false => Err(Error::NotFound("that file is no longer kept: choose it again".to_owned())),
        }
    }
}

/// The sheets and headers of a file, and which of `columns` it was found to have.
pub struct ShowLayout {
    pub bytes: Bytes,
    pub columns: &'static [Column],
    pub options: ImportOptions,
}

impl Operation for ShowLayout {
    type Output = Layout;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, _: Call<'_>) -> Result<Layout> {
        let options = self.options.for_reading()?;
        off_thread(move || sheet::layout(&self.bytes, self.columns, &options)).await
    }
}

/// It has the sender in it, so that a file which comes back whole is also their own.
async fn id_of(call: Call<'_>, bytes: Bytes) -> Result<String> {
    let sender = Sha256::digest(call.actor());
    off_thread(move || hex::encode(Sha256::new().chain_update(sender).chain_update(bytes).finalize())).await
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    spawn_blocking(work).await.map_err(|error| Error::Failed(error.into()))
}
