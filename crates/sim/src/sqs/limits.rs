//! SQS's published limits.

use std::time::Duration;

pub(super) const LARGEST_BATCH: usize = 10;
pub(super) const LONGEST_NAME: usize = 80;
pub(super) const LARGEST_MESSAGE: usize = 1 << 20;
pub(super) const LONGEST_POLL: Duration = Duration::from_secs(20);
/// The longest that one receipt can keep a message hidden, however often it is extended.
pub(super) const LONGEST_HIDING: Duration = Duration::from_secs(12 * 60 * 60);
