//! What is wrong with listings: the list, mutes and the report.

mod lists;
mod mutes;
mod report;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use trueshelf_core::SellerId;
use trueshelf_core::problem::Moment;
use trueshelf_core::sheet::Format;

pub use lists::{ExportProblems, ListOpenProblems, ListProblems, ProblemFilter, ProblemPage};
pub use mutes::{ListMutes, MuteProblems, ProblemsConcerned, UnmuteProblems, WhichProblems};
pub use report::{ExportReport, ReportFileOptions, Reports, ShowReport, ShowReports, WhichReport};

use crate::filters::suggesting;
use crate::values::{When, Zone};
use crate::{Call, Error, Result};

/// A whole file of problems, or of a report.
pub struct ProblemFile {
    /// With no extension.
    pub name: String,
    pub format: Format,
    pub bytes: Vec<u8>,
}

fn zone_or_utc(zone: Option<Zone>) -> TimeZone {
    zone.map_or(TimeZone::UTC, |zone| zone.0)
}

/// Makes a time of the parameter `name`, if it was given.
fn time_of(
    name: &str,
    when: Option<When>,
    resolve: impl FnOnce(Moment) -> Result<Timestamp, String>,
) -> Result<Option<Timestamp>> {
    when.map(|when| resolve(when.0))
        .transpose()
        .map_err(|problem| Error::Invalid(format!("`{name}`: {problem}")))
}

/// A large workbook takes seconds to write.
async fn written(write: impl FnOnce() -> Result<Vec<u8>, String> + Send + 'static) -> Result<Vec<u8>> {
    tokio::task::spawn_blocking(write).await.expect("writing a file panicked").map_err(Error::Declined)
}

impl Call<'_> {
    /// The seller that was named, or else the only one that is configured.
    fn named_or_only(self, seller: Option<SellerId>) -> Result<SellerId> {
        let configured = self.settings().sellers();
        match (seller, configured.first()) {
            (Some(seller), _) => Ok(seller),
            (None, Some(only)) if configured.len() == 1 => Ok(only.clone()),
            (None, _) => {
                Err(suggesting("`seller` is required".to_owned(), configured.iter().map(SellerId::as_str)))
            }
        }
    }
}
