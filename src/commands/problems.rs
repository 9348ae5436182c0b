//! `problems` and `report`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use trueshelf_app::problems::{
    ExportProblems, ExportReport, ListMutes, ListProblems, MuteProblems, ReportFileOptions, Reports,
    ShowReport, ShowReports, UnmuteProblems,
};

use super::context::Context;
use super::sheet_file::SheetFile;
use crate::exit::{Exit, Usage};
use crate::output::{problems, report, with_next};

/// In a terminal, a longer list would push the totals out of sight.
const SHOWN_IN_WORDS: usize = 10;

#[derive(Subcommand)]
pub(super) enum Problems {
    List(ListProblems),
    Mute(MuteProblems),
    Unmute(UnmuteProblems),
    Mutes(ListMutes),
    /// Write problems as CSV or XLSX
    Export {
        /// Where to write, in the format that its name says; standard output, if left out
        file: Option<PathBuf>,
        #[command(flatten)]
        request: ExportProblems,
    },
}

impl Problems {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let now = context.app.now();
        match self {
            Self::List(request) => {
                context.show(request, |page| with_next(problems::list(page, now), page.next.as_deref())).await
            }
            Self::Mute(request) => {
                context.show(request, |done| problems::concerned("Muted", done, now)).await
            }
            Self::Unmute(request) => {
                context.show(request, |done| problems::concerned("Unmuted", done, now)).await
            }
            Self::Mutes(request) => context.list(request, |mutes| problems::mutes(mutes, now)).await,
            Self::Export { file, request } => {
                let file = SheetFile::choose(file, request.format, &context.config)?;
                let made = context.call(ExportProblems { format: Some(file.format), ..request }).await?;
                file.write(&made.bytes)
            }
        }
    }
}

#[derive(Args)]
#[command(mut_arg("limit", |limit| {
    limit.help("The most items in each list, from 1 to 1,000. The default is 10, or 100 with --json")
}))]
pub(super) struct Report {
    /// Write all of it to this .csv or .xlsx file, instead of showing it; `-` is standard output
    file: Option<PathBuf>,
    #[command(flatten)]
    request: ShowReport,
    #[command(flatten)]
    options: ReportFileOptions,
}

impl Report {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let Self { file, request, options } = self;
        if file.is_none() && options.format.is_none() && options.table.is_none() {
            let limit = request.limit.or((!context.output.json).then_some(SHOWN_IN_WORDS));
            let each = ShowReport { limit, ..request };
            if each.which.seller.is_some() || context.caller.scope.is_everything() {
                return context.show(each, report::show).await;
            }
            return context.show(ShowReports { each }, each_report).await;
        } else if request.limit.is_some() {
            bail!(Usage("a file has the whole report: leave out --limit".to_owned()));
        }
        let file = SheetFile::choose(file, options.format, &context.config)?;
        let options = ReportFileOptions { format: Some(file.format), ..options };
        file.write(&context.call(ExportReport { which: request.which, file: options }).await?.bytes)
    }
}

fn each_report(Reports { reports }: &Reports) -> String {
    match reports.iter().map(report::show).collect::<Vec<_>>() {
        shown if shown.is_empty() => "There is no seller to report on.".to_owned(),
        shown => shown.join("\n\n\n"),
    }
}
