//! Which columns a file has, and what the user says of its layout.

use std::collections::BTreeMap;

/// A column that a kind of file has.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    /// What we call it.
    pub name: &'static str,
    /// Other headers that mean it, where the file has none by that name.
    pub also: &'static [&'static str],
    /// Whether a file must have it.
    pub required: bool,
}

impl Column {
    pub(crate) const fn required(name: &'static str, also: &'static [&'static str]) -> Self {
        Self { name, also, required: true }
    }

    pub(crate) const fn optional(name: &'static str, also: &'static [&'static str]) -> Self {
        Self { name, also, required: false }
    }
}

/// How to read a file that isn't laid out as expected.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// For some columns, the header that the file has instead.
    pub map: Vec<Mapping>,
    /// For some columns that the file lacks or leaves blank, the value.
    pub fill: BTreeMap<&'static str, String>,
    /// Which sheet of a workbook, where several would do.
    pub sheet: Option<String>,
    /// The encoding of a text file that isn't UTF-8 and has no byte-order mark.
    pub encoding: Option<String>,
}

/// A column of ours, and what a file calls it.
#[derive(Debug, Clone, PartialEq)]
pub struct Mapping(pub(super) String, pub(super) String);

impl Mapping {
    /// Reads `COLUMN=HEADER`, or several of them with commas between.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let mut mappings: Vec<Self> = Vec::new();
        for piece in text.split(',') {
            match (piece.split_once('='), mappings.last_mut()) {
                (Some((column, header)), _) => {
                    mappings.push(Self(column.trim().into(), header.trim().into()))
                }
                (None, Some(Self(_, header))) => *header += &format!(",{piece}"),
                (None, None) => {
                    return Err(r#"expected COLUMN=HEADER, such as bin="Location Name""#.to_owned());
                }
            }
        }
        Ok(mappings)
    }
}

/// What the top of a file looks like, for a person who is to say how it should be read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layout {
    /// A workbook's sheets.
    pub sheets: Vec<String>,
    /// The cells of the header, or of the row that is most like one.
    pub headers: Vec<String>,
    /// The header that each of our columns was found under.
    pub found: BTreeMap<&'static str, String>,
}
