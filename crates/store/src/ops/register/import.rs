//! Importing a file: read it, check it, and run its steps.
//!
//! A small file is checked and applied in one transaction. A large one is checked on a view of the register, which its
//! job meanwhile keeps from changing.

use std::collections::VecDeque;

use tokio::task::spawn_blocking;
use trueshelf_core::warehouse::{
    ChangedAssignments, CheckedImport, ImportFile, ImportReport, ImportRequest, JobStep, RegisterId,
};

use super::jobs::{self, JobId, NewJob, Started};
use super::save::save_tables;
use super::update::{lock, preview};
use crate::ops::feed;
use crate::sql::{Access, Scratch, Tx, params};
use crate::{Error, Result, Store};

/// All that the steps of an import read.
const TABLES: &[&str] =
    &["register", "warehouses", "bins", "assignments", "occupants", "products", "sku_classes"];

impl Store {
    /// Imports a file, or says all that is wrong with it.
    pub async fn import(&self, request: ImportRequest) -> Result<ImportReport> {
        let ImportRequest { import, bytes, options, origin, actor, dry_run, previewed } = request;
        if import.is_of_catalogue() {
            self.require_everything()?;
        }
        let slot = self.importing.acquire().await.map_err(Error::database)?;
        let register = self.read_in_scope(|tx| register_id(tx)).await?;
        let step_size = self.step_size;
        let reading = spawn_blocking(move || ImportFile::read(import, &bytes, &options, register, step_size));
        let file = reading.await.map_err(Error::database)??;
        if dry_run {
            return self.rehearse(file, previewed).await;
        }
        let job = NewJob { actor, cause: "import", origin, exclusive: import.is_exclusive() };
        let (report, started) = if file.is_small() {
            let start =
                move |tx: &mut Tx<'_>| start_small(tx, &job, file.clone(), previewed.as_deref(), step_size);
            self.when_register_is_free(Access::Write, start).await?
        } else {
            self.start_large(job, file, previewed).await?
        };
        drop(slot);
        Ok(ImportReport { changed: self.finish(started).await?, ..report })
    }

    async fn start_large(
        &self,
        job: NewJob,
        file: ImportFile,
        previewed: Option<String>,
    ) -> Result<(ImportReport, Started)> {
        let holding = self
            .when_register_is_free(Access::Write, move |tx| lock(tx, "", None).and_then(|_| job.insert(tx)));
        let job = holding.await?;
        let checking =
            self.read_in_scope(move |tx| tx.with_long_idle_timeout(|| check(tx, file, previewed.as_deref())));
        let CheckedImport { report, steps } = match self.holding(job, checking).await {
            Ok(checked) => checked,
            Err(error) => return self.write_in_scope(move |tx| jobs::end(tx, job)).await.and(Err(error)),
        };
        self.write_in_scope(move |tx| accept(tx, job, &steps)).await?;
        Ok((report, Started { changed: ChangedAssignments::default(), job: Some(job) }))
    }

    /// Runs an import's steps in memory or, if they don't fit, on a scratch copy of the register.
    async fn rehearse(&self, file: ImportFile, previewed: Option<String>) -> Result<ImportReport> {
        let step_size = self.step_size;
        let (report, too_large) = self
            .read_in_scope(move |tx| {
                tx.with_long_idle_timeout(|| {
                    let CheckedImport { report, steps } = check(tx, file, previewed.as_deref())?;
                    let mut register = preview(tx, "")?.with_step_size(step_size);
                    let changed = register.run(steps.clone())?;
                    let is_finished = register.is_finished();
                    drop(register);
                    let scratch = (!is_finished).then(|| Scratch::copy_of(tx, TABLES)).transpose()?;
                    Ok((
                        ImportReport { dry_run: true, changed, ..report },
                        scratch.map(|scratch| (scratch, steps)),
                    ))
                })
            })
            .await?;
        let Some((scratch, steps)) = too_large else { return Ok(report) };
        let scope = self.scope.clone();
        let running = spawn_blocking(move || {
            let mut tx = scratch.tx();
            tx.scope = scope;
            run_all(&tx, steps.into(), step_size)
        });
        Ok(ImportReport { changed: running.await.map_err(Error::database)??, ..report })
    }
}

/// A restore gives the feed a new epoch, and a copy keeps it.
pub(super) fn register_id(tx: &Tx<'_>) -> Result<RegisterId> {
    Ok(RegisterId(feed::head(tx)?.epoch))
}

pub(super) fn start_small(
    tx: &mut Tx<'_>,
    job: &NewJob,
    file: ImportFile,
    previewed: Option<&str>,
    step_size: usize,
) -> Result<(ImportReport, Started)> {
    job.start(tx, step_size, |tx, register| {
        let CheckedImport { report, steps } = check(tx, file, previewed)?;
        Ok((report, register.run(steps)?))
    })
}

fn check(tx: &Tx<'_>, file: ImportFile, previewed: Option<&str>) -> Result<CheckedImport> {
    let checked = file.check(tx, tx.now)?;
    checked.report.check_is_as_previewed(previewed)?;
    Ok(checked)
}

/// The commit after which the import is bound to be applied.
fn accept(tx: &Tx<'_>, job: JobId, steps: &[JobStep]) -> Result<()> {
    // Locked first, since a process that takes the job for abandoned ends it under this lock.
    tx.execute("SELECT 1 FROM register {for update}", params![])?;
    if !jobs::touch(tx, job)? {
        return Err(Error::RegisterBusy("changes that came while the file was checked".to_owned()));
    }
    jobs::put_first(tx, job, steps)
}

fn run_all(tx: &Tx<'_>, mut steps: VecDeque<JobStep>, step_size: usize) -> Result<ChangedAssignments> {
    let mut changed = ChangedAssignments::default();
    while let Some(step) = steps.pop_front() {
        let mut register = preview(tx, "")?.with_step_size(step_size);
        changed.extend(register.run(vec![step])?);
        let mut writes = register.into_writes();
        writes.history.clear();
        save_tables(tx, &writes)?;
        writes.steps.into_iter().rev().for_each(|step| steps.push_front(step));
    }
    Ok(changed)
}
