//! The form that says what a file holds and how to read it. Once a file is kept, it offers the file's own headers.

use maud::{Markup, html};
use strum::VariantArray;
use trueshelf_core::sheet::{Column, Layout};
use trueshelf_core::warehouse::files::{
    AliasRow, AssignmentRow, BinRow, ClassRow, FileRow, ProductRow, ReleaseRow,
};
use trueshelf_core::words::shortened;

use super::WarehousePage;
use crate::console::parts::{card, label};
use crate::params::Params;

/// A select with more would be of no use.
const HEADERS_OFFERED: usize = 300;

const ENCODINGS: [(&str, &str); 6] = [
    ("windows-1252", "Western European (Windows)"),
    ("windows-1250", "Central European (Windows)"),
    ("windows-1251", "Cyrillic (Windows)"),
    ("macintosh", "Western European (Mac)"),
    ("shift_jis", "Japanese (Shift JIS)"),
    ("gb18030", "Chinese (GB18030)"),
];

/// What a file to import holds.
#[derive(Clone, Copy, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(super) enum ImportKind {
    Bins,
    Assignments,
    Releases,
    Products,
    Classes,
    Aliases,
}

impl ImportKind {
    pub(super) fn columns(self) -> &'static [Column] {
        match self {
            Self::Bins => BinRow::COLUMNS,
            Self::Assignments => AssignmentRow::COLUMNS,
            Self::Releases => ReleaseRow::COLUMNS,
            Self::Products => ProductRow::COLUMNS,
            Self::Classes => ClassRow::COLUMNS,
            Self::Aliases => AliasRow::COLUMNS,
        }
    }

    /// The field that says which header a column has. Each kind has its own, so that choosing another starts afresh.
    pub(super) fn field_of(self, column: &Column) -> String {
        format!("{self}.{}", column.name)
    }

    fn is_of_catalogue(self) -> bool {
        matches!(self, Self::Products | Self::Classes | Self::Aliases)
    }

    fn described(self) -> &'static str {
        match self {
            Self::Bins => "Bins: warehouse, bin, zone…",
            Self::Assignments => "Where products are: warehouse, sku, bin",
            Self::Releases => "Emptied bins: warehouse, sku",
            Self::Products => "Catalogue: country, sku, active, warehouses",
            Self::Classes => "Storage classes: sku, class",
            Self::Aliases => "Amazon's SKUs: alias, sku",
        }
    }
}

/// `kept` is what is known of the file, once there is one. With `is_open`, the choices of layout are in view.
pub(super) fn form(
    page: &WarehousePage<'_>,
    typed: &Params,
    kept: Option<(ImportKind, &Layout)>,
    is_open: bool,
) -> Markup {
    let value = |name| Some(typed.text(name)).filter(|value| !value.is_empty());
    let flag = |name, title: &str| html! { label.check { input type="checkbox" name=(name) value="true" checked[value(name).is_some()]; (title) } };
    card(
        "Import",
        html! {},
        html! {
            form.stack.import method="post" action="/warehouse/files" enctype="multipart/form-data" {
                label {
                    "What the file holds"
                    select name="kind" {
                        @for kind in ImportKind::VARIANTS.iter().filter(|kind| page.visit.sees_everything() || !kind.is_of_catalogue()) {
                            @let name = kind.to_string();
                            option value=(name) selected[value("kind") == Some(&name)] { (kind.described()) }
                        }
                    }
                }
                @if kept.is_some() {
                    input type="hidden" name="kept" value=(typed.text("kept"));
                    input type="hidden" name="file_name" value=(typed.text("file_name"));
                    label { span { "File: " b { (typed.text("file_name")) } " is kept. To use another instead:" } input type="file" name="file"; }
                } @else {
                    label { "File: Excel, CSV or TSV" input type="file" name="file" required; }
                }
                div.for-bins { (flag("auto", "These bins are empty: start handing them out")) }
                div.for-assignments { (flag("force", "Force it: accept blocked bins, and bins of another class")) }
                div.for-products.stack {
                    label { "When the file was true" input name="as_of" value=[value("as_of")] placeholder="2026-03-02T09:00:00Z, or now"; }
                    (flag("complete", "It is the whole catalogue: withdraw what it lacks"))
                }
                details open[is_open] {
                    summary { "If the file is laid out differently" }
                    div.stack {
                        @if let Some((kind, layout)) = kept { (layout_fields(typed, kind, layout)) }
                        label { "Warehouse, for rows that name none" input name="warehouse" value=[value("warehouse")] list="warehouses"; }
                        datalist #warehouses { @for it in &page.warehouses { option value=(it.warehouse.name) {} } }
                        label.for-products { "Country, for rows that name none" input name="country" value=[value("country")]; }
                        (choice(typed, "encoding", "Encoding of a text file", "Unicode", ENCODINGS.map(|(name, text)| (name, text.to_owned()))))
                    }
                }
                div { button.primary { "Preview" } }
            }
        },
    )
}

fn layout_fields(typed: &Params, kind: ImportKind, Layout { sheets, headers, found }: &Layout) -> Markup {
    let options = |names: &'_ [String]| -> Vec<(String, String)> {
        names.iter().take(HEADERS_OFFERED).map(|name| (name.trim().to_owned(), shortened(name, 40))).collect()
    };
    html! {
        @if sheets.len() > 1 { (choice(typed, "sheet", "Sheet", "Whichever has the table", options(sheets))) }
        @if !headers.is_empty() {
            div.mapping {
                // An export has these two for its reader.
                @for column in kind.columns().iter().filter(|column| !["state", "reason"].contains(&column.name)) {
                    @let field = kind.field_of(column);
                    @let unchosen = match found.get(column.name).filter(|_| typed.text(&field).is_empty()) {
                        Some(header) => format!("Found: {}", shortened(header, 40)),
                        None if column.required => "Choose…".to_owned(),
                        None => "Not in the file".to_owned(),
                    };
                    (choice(typed, &field, &format!("{} column", label(column.name).replace("Sku", "SKU").replace("skus", "SKUs")), &unchosen, options(headers)))
                }
            }
        }
    }
}

fn choice(
    typed: &Params,
    name: &str,
    title: &str,
    unchosen: &str,
    options: impl IntoIterator<Item = (impl AsRef<str>, String)>,
) -> Markup {
    html! {
        label {
            (title)
            select name=(name) {
                option value="" { (unchosen) }
                @for (value, text) in options { option value=(value.as_ref()) selected[typed.text(name) == value.as_ref()] { (text) } }
            }
        }
    }
}
