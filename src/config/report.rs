//! A destination's `report`.

use jiff::civil::{Time, Weekday};
use serde::Deserialize;
use trueshelf_core::destination::ReportSchedule;
use trueshelf_core::problem::time_zone;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

#[derive(Deserialize)]
#[serde(try_from = "Keys")]
pub(super) struct Report(pub(super) ReportSchedule);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    every: String,
    at: Option<String>,
    time_zone: String,
}

impl TryFrom<Keys> for Report {
    type Error = String;

    fn try_from(keys: Keys) -> Result<Self, String> {
        let mut weekdays = WEEKDAYS.into_iter().zip(Weekday::Monday.cycle_forward());
        let weekday = match keys.every.to_lowercase().as_str() {
            "day" => None,
            "week" => Some(Weekday::Monday),
            named => {
                let found = weekdays.find(|(name, _)| *name == named);
                Some(found.ok_or(r#"`every` must be "day", "week", or a weekday such as "friday""#)?.1)
            }
        };
        let at = Time::strptime("%H:%M", keys.at.as_deref().unwrap_or("08:00"))
            .map_err(|_| r#"`at` must be a time of day, such as "08:00""#)?;
        Ok(Self(ReportSchedule { weekday, at, zone: time_zone(&keys.time_zone)? }))
    }
}
