//! Parameters as `/openapi.json` tells them, and those that several resources share.

use serde_json::{Value, json};
use trueshelf_store::MAX_PAGE;

pub(super) const SELLER: Param = Param::text("seller", "A seller's id.", "A1EXAMPLESELLER");
pub(super) const MARKETPLACE: Param = Param::text("marketplace", "A code, or Amazon's id.", "US");
pub(super) const SKU: Param = Param::text("sku", "A SKU, exactly.", "MUG-RED");
pub(super) const WAREHOUSE: Param = Param::text("warehouse", "A warehouse's name.", "RENO");
pub(super) const BIN: Param = Param::text("bin", "A bin's code, in any case.", "A-01");
pub(super) const COUNTRY: Param = Param::text("country", "A catalogue's country.", "US");
pub(super) const DRY_RUN: Param = Param::flag("dry_run", "Only say what would happen.");
pub(super) const WAIT: Param =
    Param::text("wait", "How long to wait: seconds or a duration, up to 5 minutes.", "1s");
pub(super) const LIMIT: Param = Param::number("limit", "The most items; 100 by default.", MAX_PAGE as u64);
pub(super) const AFTER: Param = Param::new("after", "The `next` of the page before.", Kind::Text(None));
pub(super) const SHEET_OPTIONS: [Param; 3] = [
    Param::new("map", "What the file calls our columns, such as `sku=Item,bin=Location`.", Kind::Text(None)),
    Param::new("sheet", "Which sheet of a workbook.", Kind::Text(None)),
    Param::text("encoding", "That of a text file that isn't UTF-8.", "windows-1252"),
];

#[derive(Clone, Copy)]
pub(super) struct Param {
    pub(super) name: &'static str,
    pub(super) is_required: bool,
    pub(super) about: &'static str,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Text(Option<&'static str>),
    Flag,
    UpTo(u64),
    OneOf(&'static [&'static str]),
}

impl Param {
    const fn new(name: &'static str, about: &'static str, kind: Kind) -> Self {
        Self { name, is_required: false, about, kind }
    }

    pub(super) const fn text(name: &'static str, about: &'static str, example: &'static str) -> Self {
        Self::new(name, about, Kind::Text(Some(example)))
    }

    pub(super) const fn flag(name: &'static str, about: &'static str) -> Self {
        Self::new(name, about, Kind::Flag)
    }

    pub(super) const fn number(name: &'static str, about: &'static str, most: u64) -> Self {
        Self::new(name, about, Kind::UpTo(most))
    }

    pub(super) const fn one_of<T: strum::VariantNames>(name: &'static str, about: &'static str) -> Self {
        Self::new(name, about, Kind::OneOf(T::VARIANTS))
    }

    pub(super) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub(super) const fn meaning(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    pub(super) fn schema(&self) -> Value {
        match self.kind {
            Kind::Text(None) => json!({"type": "string", "minLength": 1}),
            Kind::Text(Some(example)) => json!({"type": "string", "minLength": 1, "examples": [example]}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::UpTo(most) => json!({"type": "integer", "minimum": 1, "maximum": most, "examples": [10]}),
            Kind::OneOf(names) => json!({"type": "string", "enum": names}),
        }
    }
}
