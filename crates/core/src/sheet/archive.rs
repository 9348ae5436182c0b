//! What a workbook would cost to read, judged before the XLSX library opens it.
//!
//! The archive is unpacked for this, since the sizes that it declares can be false. Its size alone is not
//! enough: the library copies a format into each style that names it, and sheets can share one part.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use quick_xml::events::Event;
use zip::ZipArchive;

use crate::quoted;

const MAX_UNPACKED_BYTES: u64 = 256 << 20;
/// What the library may keep in memory, as [`ElementCounts::kept_bytes`] estimates it.
const MAX_KEPT_BYTES: u64 = 512 << 20;
/// What the search for a header may have to pass over, if every sheet is as large as the largest part.
const MAX_SEARCHED_BYTES: u64 = 8 << 30;
const MAX_SHEETS: u64 = 10_000;

pub(super) fn check_cost(bytes: &[u8]) -> Result<(), String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut counts = ElementCounts::default();
    let mut left = MAX_UNPACKED_BYTES;
    let mut largest = 0;
    for index in 0..archive.len() {
        let mut part = BufReader::new(archive.by_index(index).map_err(unreadable)?.take(left + 1));
        counts.count(&mut part)?;
        io::copy(&mut part, &mut io::sink()).map_err(unreadable)?;
        let size = left + 1 - part.get_ref().limit();
        left = left.checked_sub(size).ok_or_else(too_large)?;
        largest = largest.max(size);
    }
    let is_searchable = counts.sheets <= MAX_SHEETS && counts.sheets * largest <= MAX_SEARCHED_BYTES;
    if is_searchable { Ok(()) } else { Err(too_large()) }
}

pub(super) fn unreadable(error: impl std::fmt::Display) -> String {
    format!("this can't be read as an XLSX workbook: {}", quoted(&error.to_string()))
}

pub(super) fn too_large() -> String {
    "the workbook is too large once unpacked: save the table alone, or import it in parts".to_owned()
}

/// The elements that the library keeps, in whichever part they are: a part can have any name.
#[derive(Default)]
struct ElementCounts {
    small: u64,
    large: u64,
    styles: u64,
    sheets: u64,
    /// A number format or a font's name, of which each style has a copy.
    longest_in_style: u64,
    /// A part's path, of which each sheet has a copy.
    longest_link: u64,
}

impl ElementCounts {
    /// Reads as far as `part` is XML, which for a picture is not far.
    fn count(&mut self, part: impl BufRead) -> Result<(), String> {
        let mut xml = quick_xml::Reader::from_reader(part);
        let mut buffer = Vec::new();
        let mut depth = 0_u64;
        xml.config_mut().check_end_names = false;
        xml.config_mut().expand_empty_elements = true;
        loop {
            buffer.clear();
            match xml.read_event_into(&mut buffer) {
                Ok(Event::Start(tag)) => {
                    depth += 1;
                    self.add(tag.local_name().as_ref(), tag.len() as u64);
                    if self.kept_bytes() + 64 * depth > MAX_KEPT_BYTES {
                        return Err(too_large());
                    }
                }
                Ok(Event::End(_)) => depth = depth.saturating_sub(1),
                Ok(Event::Eof) | Err(_) => return Ok(()),
                Ok(_) => {}
            }
        }
    }

    fn add(&mut self, element: &str, length: u64) {
        match element {
            "si" | "mergeCell" | "definedName" => self.small += 1,
            "font" | "fill" | "border" => self.large += 1,
            "xf" => self.styles += 1,
            "sheet" => self.sheets += 1,
            "numFmt" | "name" => {
                self.large += 1;
                self.longest_in_style = self.longest_in_style.max(length);
            }
            "Relationship" => {
                self.large += 1;
                self.longest_link = self.longest_link.max(length);
            }
            _ => {}
        }
    }

    /// Beyond the text itself, and with room for lists that grow by doubling.
    fn kept_bytes(&self) -> u64 {
        100 * self.small
            + 400 * self.large
            + self.styles * (800 + 2 * self.longest_in_style)
            + self.sheets * (400 + 2 * self.longest_link)
    }
}
