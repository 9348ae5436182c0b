//! Jobs: changes to the register that are too large for one commit.
//!
//! One long transaction would keep SQLite's only writer from notifications and leases. So a job's steps are all
//! stored in one commit, after which nothing can refuse them, and each later commit applies the next. If its process
//! dies, any other finishes it: a job is applied whole or not at all, though a reader can watch it advance.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use trueshelf_core::chain;
use trueshelf_core::warehouse::{ChangedAssignments, Job, JobStep, Register, Writes};

use super::rows;
use super::save::save;
use super::update::lock;
use crate::sql::{Access, Tx, params};
use crate::{Error, Result, Store};

/// A job that no process has touched for so long is anyone's to finish.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);
const TOUCH_EVERY: Duration = Duration::from_secs(2);
/// How long a change waits for a job that has the register to itself.
const WAIT_AT_MOST: Duration = Duration::from_secs(4);
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Another process asks for SQLite's lock once a millisecond.
const BETWEEN_STEPS: Duration = Duration::from_millis(4);
/// After this many new rows PostgreSQL's statistics may be so wrong that it stops using the indexes.
const ANALYZE_FROM: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct JobId(pub(super) u64);

#[derive(Clone)]
pub(super) struct NewJob {
    pub(super) actor: String,
    pub(super) cause: &'static str,
    /// Recorded with whatever it holds.
    pub(super) origin: String,
    /// Whether other changes must wait until it ends.
    pub(super) exclusive: bool,
}

/// What a change's first commit did, and the job that is left if that wasn't all.
pub(super) struct Started {
    pub(super) changed: ChangedAssignments,
    pub(super) job: Option<JobId>,
}

impl NewJob {
    /// Makes a change as far as one commit goes. Only if steps are left is the job stored.
    pub(super) fn start<T>(
        &self,
        tx: &mut Tx<'_>,
        step_size: usize,
        change: impl FnOnce(&Tx<'_>, &mut Register<'_>) -> Result<(T, ChangedAssignments)>,
    ) -> Result<(T, Started)> {
        let ((value, changed), mut writes) = tx.with_long_idle_timeout(|| {
            let mut register = lock(tx, &self.actor, None)?.with_step_size(step_size).with_cause(self.cause);
            Ok((change(tx, &mut register)?, register.into_writes()))
        })?;
        let job = (!writes.steps.is_empty()).then(|| self.insert(tx)).transpose()?;
        job.map(|job| put_first(tx, job, writes.steps.make_contiguous())).transpose()?;
        save_step(tx, writes, &self.origin, true)?;
        Ok((value, Started { changed, job }))
    }

    /// The register must be locked.
    pub(super) fn insert(&self, tx: &Tx<'_>) -> Result<JobId> {
        let sql = "UPDATE register SET jobs = jobs + 1, held_by = CASE WHEN ?1 = 1 THEN jobs + 1 ELSE held_by END RETURNING jobs";
        let id: u64 = tx.one(sql, params![self.exclusive])?.scalar()?;
        tx.execute(
            "INSERT INTO register_jobs (id, actor, cause, origin, started_at, touched_at) VALUES (?1, ?2, ?3, ?4, ?5, ?5)",
            params![id, self.actor.as_str(), self.cause, self.origin.as_str(), tx.now],
        )?;
        Ok(JobId(id))
    }
}

impl Store {
    /// Runs a write that locks the register, and tries again for a while if a job has that to itself. The caller
    /// must have seen to the scope.
    pub(super) async fn when_register_is_free<T: Send + 'static>(
        &self,
        access: Access,
        operation: impl Fn(&mut Tx<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let operation = Arc::new(operation);
        let deadline = Instant::now() + WAIT_AT_MOST;
        loop {
            let operation = operation.clone();
            match self.write_in_scope_as(access, move |tx| operation(tx)).await {
                Err(Error::RegisterBusy(_)) if Instant::now() < deadline => {
                    self.without_scope().resume_jobs().await?
                }
                answer => return answer,
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// Gives all that a change did, once it has ended. It goes on if the caller stops waiting.
    pub(super) async fn finish(&self, Started { mut changed, job }: Started) -> Result<ChangedAssignments> {
        if let Some(job) = job {
            let finished = self.spawn_job(job).await.map_err(Error::database).flatten();
            changed.extend(finished.map_err(|error| Error::Unfinished(error.into()))?);
        }
        Ok(changed)
    }

    /// The jobs that are under way.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        self.read_in_scope(|tx| all(tx)).await
    }

    /// Starts to finish, in the background, each job whose process has gone.
    pub async fn resume_jobs(&self) -> Result<()> {
        for job in self.claim_abandoned().await? {
            let running = self.spawn_job(job);
            tokio::spawn(async move {
                match running.await.map_err(Error::database).flatten() {
                    Ok(_) => tracing::info!("finished a change to the register that had been interrupted"),
                    Err(error) => tracing::error!("can't finish a change to the register: {}", chain(&error)),
                }
            });
        }
        Ok(())
    }

    /// Waits until no job is left, and finishes any whose process has gone.
    pub async fn finish_jobs(&self) -> Result<()> {
        while !self.jobs().await?.is_empty() {
            // All at once, since one may have to wait for another.
            for running in
                Vec::from_iter(self.claim_abandoned().await?.into_iter().map(|job| self.spawn_job(job)))
            {
                running.await.map_err(Error::database)??;
            }
            sleep(LOOK_EVERY).await;
        }
        Ok(())
    }

    async fn claim_abandoned(&self) -> Result<Vec<JobId>> {
        // A time in the future is a wrong clock's.
        const ABANDONED: &str = "touched_at NOT BETWEEN ?1 AND ?2";
        let window = |tx: &Tx<'_>| params![tx.now - ABANDONED_AFTER, tx.now + ABANDONED_AFTER];
        let looking = self
            .read(move |tx| tx.query(&format!("SELECT 1 FROM register_jobs WHERE {ABANDONED}"), window(tx)));
        if looking.await?.is_empty() {
            return Ok(Vec::new());
        }
        let claiming = self.write(move |tx| {
            let [from, until] = window(tx);
            let sql = format!("UPDATE register_jobs SET touched_at = ?3 WHERE {ABANDONED} RETURNING id");
            rows::all(tx.query(&sql, [from, until, tx.now.into()])?, |row| row.scalar().map(JobId))
        });
        claiming.await
    }

    /// Runs `work`, and meanwhile shows that `job` is not abandoned.
    pub(super) async fn holding<T>(&self, job: JobId, work: impl Future<Output = T>) -> T {
        let touching = async {
            loop {
                sleep(TOUCH_EVERY).await;
                // If this keeps failing, another process takes the job, and its steps still run once each.
                let _ = self.write_in_scope_as(Access::SmallWrite, move |tx| touch(tx, job)).await;
            }
        };
        tokio::select! { value = work => value, never = touching => never }
    }

    /// Not an `async fn`, since a job that waits for another may have to resume it.
    fn spawn_job(&self, job: JobId) -> tokio::task::JoinHandle<Result<ChangedAssignments>> {
        let store = self.clone();
        tokio::spawn(async move { store.holding(job, store.run_steps(job)).await })
    }

    async fn run_steps(&self, job: JobId) -> Result<ChangedAssignments> {
        let mut changed = ChangedAssignments::default();
        let step_size = self.step_size;
        let mut done = 0_u64;
        loop {
            let analyze = (done + 1).is_power_of_two();
            match self
                .when_register_is_free(Access::Write, move |tx| next_step(tx, job, step_size, analyze))
                .await
            {
                Ok(Some(more)) => changed.extend(more),
                Ok(None) => return Ok(changed),
                Err(Error::RegisterBusy(_)) => continue,
                Err(error) => return Err(error),
            }
            done += 1;
            sleep(BETWEEN_STEPS).await;
        }
    }
}

/// Applies a job's next step. If it has none, ends the job and gives nothing.
fn next_step(
    tx: &mut Tx<'_>,
    job: JobId,
    step_size: usize,
    analyze: bool,
) -> Result<Option<ChangedAssignments>> {
    let Some(about) =
        tx.query("SELECT actor, cause, origin FROM register_jobs WHERE id = ?1", params![job.0])?.pop()
    else {
        return Ok(None);
    };
    let register = lock(tx, &about.get::<String>("actor")?, Some(job))?;
    let sql = "DELETE FROM register_steps
               WHERE job = ?1 AND position = (SELECT min(position) FROM register_steps WHERE job = ?1) RETURNING step";
    let Some(step) = tx.query(sql, params![job.0])?.pop() else { return end(tx, job).map(|()| None) };
    let mut register = register.with_step_size(step_size).with_cause(&about.get::<String>("cause")?);
    let changed = match tx.with_long_idle_timeout(|| Ok(register.run(vec![JobStep(step.scalar()?)])))? {
        Ok(changed) => changed,
        // It was checked, so only a change to the tables by hand leads here. It must not hold the register for ever.
        Err(refusal) => match Error::from(refusal) {
            refusal if refusal.is_refusal() => {
                tracing::error!("left out a step of a change to the register: {refusal}");
                return Ok(Some(ChangedAssignments::default()));
            }
            failure => return Err(failure),
        },
    };
    let mut writes = register.into_writes();
    put_first(tx, job, writes.steps.make_contiguous())?;
    save_step(tx, writes, &about.get::<String>("origin")?, analyze)?;
    touch(tx, job).map(|_| Some(changed))
}

fn save_step(tx: &mut Tx<'_>, writes: Writes, origin: &str, analyze: bool) -> Result<()> {
    let is_large = writes.history.len() + writes.bins.len() >= ANALYZE_FROM;
    save(tx, writes, origin)?;
    if is_large && analyze {
        tx.script("", "ANALYZE (SKIP_LOCKED) bins, assignments, occupants, products, sku_classes")?;
    }
    Ok(())
}

/// Stores `steps` ahead of the job's others.
pub(super) fn put_first(tx: &Tx<'_>, job: JobId, steps: &[JobStep]) -> Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    let sql = "SELECT coalesce(min(position), 0) FROM register_steps WHERE job = ?1";
    let first = tx.one(sql, params![job.0])?.scalar::<i64>()? - steps.len() as i64;
    let rows = steps.iter().zip(first..).map(|(step, position)| params![job.0, position, step.0.as_slice()]);
    tx.batch("INSERT INTO register_steps (job, position, step) {rows}", rows).map(drop)
}

/// Says whether the job is still there.
pub(super) fn touch(tx: &Tx<'_>, job: JobId) -> Result<bool> {
    let sql = "UPDATE register_jobs SET touched_at = ?2 WHERE id = ?1 RETURNING 1";
    tx.has_row(sql, params![job.0, tx.now])
}

pub(super) fn end(tx: &Tx<'_>, job: JobId) -> Result<()> {
    tx.execute("UPDATE register SET held_by = nullif(held_by, ?1)", params![job.0])?;
    tx.execute("DELETE FROM register_jobs WHERE id = ?1", params![job.0])
}

/// A job isn't recorded with its warehouses, so a scope shows none.
pub(super) fn all(tx: &Tx<'_>) -> Result<Vec<Job>> {
    if !tx.scope.is_everything() {
        return Ok(Vec::new());
    }
    let sql =
        "SELECT actor, cause, started_at, (SELECT count(*) FROM register_steps WHERE job = id) AS steps_left,
                   (SELECT count(*) FROM register WHERE held_by = id) AS exclusive
               FROM register_jobs ORDER BY id";
    rows::all(tx.query(sql, params![])?, |row| {
        Ok(Job {
            actor: row.get("actor")?,
            cause: row.get("cause")?,
            started_at: row.get("started_at")?,
            steps_left: row.get("steps_left")?,
            exclusive: row.get("exclusive")?,
        })
    })
}

/// The refusal for a change that found the register held.
pub(super) fn busy(tx: &Tx<'_>) -> Result<Error> {
    let holder = all(tx)?.into_iter().find(|job| job.exclusive);
    Ok(Error::RegisterBusy(holder.map_or("a large change".to_owned(), |job| job.to_string())))
}
