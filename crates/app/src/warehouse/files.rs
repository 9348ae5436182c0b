//! Spreadsheets in and out.

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::parse_time;
use trueshelf_core::sheet::{Format, Options};
use trueshelf_core::warehouse::{
    Country, ExportRequest, FileKind, Import, ImportReport, ImportRequest, State, WarehouseId,
};

use crate::values::one_of;
use crate::{Access, Call, Concerns, Error, Operation, Result, SheetOptions, Upload};

/// A request to import one kind of file. An import is all or nothing.
pub trait WarehouseImport: Send + 'static {
    fn import(self, now: Timestamp) -> Result<(Import, ImportOptions)>;
}

impl<R: WarehouseImport> Operation for Upload<R> {
    type Output = ImportReport;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ImportReport> {
        let (import, given) = self.request.import(call.store().now())?;
        let request = ImportRequest {
            import,
            bytes: self.bytes.into(),
            options: given.for_reading()?,
            origin: self.origin,
            actor: call.actor().to_owned(),
            dry_run: given.dry_run,
            previewed: given.previewed,
        };
        let report = call.store().import(request).await?;
        if !report.dry_run {
            let assignments = report.changed.counts.total();
            tracing::info!(
                actor = call.actor(),
                rows = report.rows,
                held = report.held,
                assignments,
                "imported {import:?}"
            );
        }
        Ok(report)
    }
}

#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ImportOptions {
    /// Say what would happen, and change nothing.
    #[arg(long)]
    pub dry_run: bool,
    /// The digest that a dry run gave. The file is imported only if it still makes the same edits.
    #[arg(long, value_name = "DIGEST")]
    pub previewed: Option<String>,
    /// The warehouse of rows that name none.
    #[arg(long)]
    pub warehouse: Option<WarehouseId>,
    /// The country of rows that name none.
    #[arg(long)]
    pub country: Option<Country>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub sheet_options: SheetOptions,
}

impl ImportOptions {
    pub(super) fn for_reading(&self) -> Result<Options> {
        let mut options = self.sheet_options.clone().checked()?;
        options.fill.extend(self.warehouse.as_ref().map(|name| ("warehouse", name.to_string())));
        options.fill.extend(self.country.as_ref().map(|country| ("country", country.to_string())));
        Ok(options)
    }
}

/// Add or update bins, from the columns `warehouse,bin[,zone,class,sequence,max_skus,auto,blocked,country,event_id]`.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ImportBins {
    /// Have the file's warehouses hand out bins. This is only for bins that really are empty.
    #[arg(long)]
    pub auto: bool,
    #[command(flatten)]
    #[schemars(flatten)]
    pub options: ImportOptions,
}

impl WarehouseImport for ImportBins {
    fn import(self, _: Timestamp) -> Result<(Import, ImportOptions)> {
        Ok((Import::Bins { auto: self.auto }, self.options))
    }
}

/// Record what is in the bins today, from the columns `warehouse,sku,bin[,role]`.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ImportAssignments {
    /// Record goods in a blocked bin, or one of another class. No bin is overbooked even so.
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    #[schemars(flatten)]
    pub options: ImportOptions,
}

impl WarehouseImport for ImportAssignments {
    fn import(self, _: Timestamp) -> Result<(Import, ImportOptions)> {
        Ok((Import::Assignments { force: self.force }, self.options))
    }
}

/// Seed or repair the catalogue, from the columns `country,sku,active,warehouses[,published,barcode]`.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ImportProducts {
    /// When the file was true, such as 2026-09-16T10:00:00Z, or `now`. No later event is undone.
    #[arg(long, value_name = "TIME")]
    pub as_of: String,
    /// The file has every product of its countries, so make the others inactive.
    #[arg(long)]
    pub complete: bool,
    #[command(flatten)]
    #[schemars(flatten)]
    pub options: ImportOptions,
}

impl WarehouseImport for ImportProducts {
    fn import(self, now: Timestamp) -> Result<(Import, ImportOptions)> {
        let as_of =
            parse_time(&self.as_of, now).map_err(|problem| Error::Invalid(format!("`as_of`: {problem}")))?;
        Ok((Import::Products { as_of, complete: self.complete }, self.options))
    }
}

macro_rules! plain_import {
    ($(#[$doc:meta])* $name:ident, $import:expr) => {
        $(#[$doc])*
        #[derive(Debug, Args, Deserialize, JsonSchema)]
        pub struct $name {
            #[command(flatten)]
            #[schemars(flatten)]
            pub options: ImportOptions,
        }

        impl WarehouseImport for $name {
            fn import(self, _: Timestamp) -> Result<(Import, ImportOptions)> {
                Ok(($import, self.options))
            }
        }
    };
}

plain_import!(
    /// Confirm that many bins are empty, from the columns `warehouse,sku[,bin]`.
    ImportReleases, Import::Releases
);
plain_import!(
    /// Say how SKUs must be stored, from the columns `sku,class`.
    ImportClasses, Import::Classes
);
plain_import!(
    /// Say which SKU each of Amazon's stands for, from the columns `alias,sku`.
    ImportAliases, Import::Aliases
);

/// A whole export.
pub struct Spreadsheet {
    pub kind: FileKind,
    pub format: Format,
    pub bytes: Vec<u8>,
}

/// A request for one kind of export.
pub trait WarehouseExport: Operation<Output = Spreadsheet> {
    /// For a command, which takes it from the file's name if the user gave none.
    fn format(&mut self) -> &mut Option<Format>;
}

/// Declares the request for one kind of export, with the filters that it takes.
macro_rules! export {
    ($(#[$doc:meta])* $name:ident, $kind:expr $(, $(#[$meta:meta])* $filter:ident: $type:ty)*) => {
        $(#[$doc])*
        #[derive(Debug, Args, Deserialize, JsonSchema)]
        pub struct $name {
            /// The default is `csv`. In `xlsx` a spreadsheet keeps leading zeros.
            #[arg(long, value_parser = one_of::<Format>())]
            pub format: Option<Format>,
            $($(#[$meta])* pub $filter: Option<$type>,)*
        }

        impl WarehouseExport for $name {
            fn format(&mut self) -> &mut Option<Format> {
                &mut self.format
            }
        }

        impl Operation for $name {
            type Output = Spreadsheet;
            const ACCESS: Access = Access::Read;
            const CONCERNS: Concerns = Concerns::Scope;

            async fn run(self, call: Call<'_>) -> Result<Spreadsheet> {
                let format = self.format.unwrap_or_default();
                let everything = ExportRequest { kind: $kind, format, warehouse: None, state: None };
                let request = ExportRequest { $($filter: self.$filter,)* ..everything };
                Ok(Spreadsheet { kind: $kind, format, bytes: call.store().export(request).await? })
            }
        }
    };
}

export!(
    /// Write the bins as a file that can be edited and imported again.
    ExportBins, FileKind::Bins,
    /// Only this warehouse's bins.
    #[arg(long)]
    warehouse: WarehouseId
);
export!(
    /// Write the assignments in walk order, as a file that can be edited and imported again.
    ExportAssignments, FileKind::Assignments,
    /// Only this warehouse's assignments.
    #[arg(long)]
    warehouse: WarehouseId,
    /// Only those in this state.
    #[arg(long, value_parser = one_of::<State>())]
    state: State
);
export!(
    /// Write the products as a file that can be edited and imported again.
    ExportProducts, FileKind::Products
);
export!(
    /// Write the SKUs' storage classes as a file that can be edited and imported again.
    ExportClasses, FileKind::Classes
);
export!(
    /// Write the aliases as a file that can be edited and imported again.
    ExportAliases, FileKind::Aliases
);
