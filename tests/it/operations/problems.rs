use std::io::Read;

use trueshelf_sim::{Issue, Listing};

use super::copied;
use crate::rig::{Rig, SELLER};

fn change(rig: &Rig, sku: &str, listing: Listing) {
    rig.ingest(rig.list(sku, listing)).exits(0);
    rig.run("reconcile").exits(0);
}

fn sold_out() -> Listing {
    Listing { buyable: false, quantity: Some(0), ..Listing::default() }
}

#[test]
fn a_problem_is_listed_explained_muted_and_reported() {
    let rig = copied(&["MUG", "CUP"]);
    let issue =
        Issue { enforcement: Some("LISTING_SUPPRESSED".into()), ..Issue::error("18027", "No image.") };
    change(&rig, "MUG", Listing { issues: vec![issue], ..sold_out() });
    rig.run("problems list --needs-attention")
        .exits(0)
        .prints("No image. (issue 18027)")
        .prints("2 problems.");
    rig.run("listings show MUG")
        .exits(0)
        .prints("send stock there")
        .prints("https://sellercentral.amazon.com/");

    rig.run("problems mute --sku MUG --kind out_of_stock --until 30d --note Seasonal --actor ann")
        .exits(0)
        .prints("Muted 1 open problem, and the SKU's later ones");
    rig.run("problems mutes").exits(0).prints("ann").prints("Seasonal");
    rig.run("status").exits(0).prints("1 suppressed; 1 more muted");
    rig.run("problems mute").exits(2).complains("give either");

    change(&rig, "MUG", Listing::default());
    rig.run("report")
        .exits(0)
        .prints(SELLER)
        .prints("out_of_stock (muted)")
        .prints("those of trueshelf's reads");
    assert_eq!(rig.json(&["report", "--since", "1h"])["totals"]["fixed"], 2);
    rig.run("report --table kinds").exits(0).prints("suppressed,1,1,0,");
    rig.run("problems export all.csv --open=false").exits(0);
    assert_eq!(rig.read("all.csv").lines().count(), 3);
}

#[test]
fn a_reports_workbook_has_a_sheet_for_each_table_and_no_formula() {
    let rig = Rig::new();
    change(&rig, "=1+1", sold_out());
    rig.run("report week.xlsx").exits(0);
    let mut workbook = zip::ZipArchive::new(std::fs::File::open(rig.path("week.xlsx")).unwrap()).unwrap();
    let mut part = |name: &str| {
        let mut text = String::new();
        workbook.by_name(name).unwrap().read_to_string(&mut text).unwrap();
        text
    };
    for (number, name) in (1..).zip(["summary", "problems", "hours", "kinds", "days", "unread"]) {
        assert!(part("xl/workbook.xml").contains(&format!("name=\"{name}\"")));
        assert!(!part(&format!("xl/worksheets/sheet{number}.xml")).contains("<f>"));
    }
    assert!(part("xl/sharedStrings.xml").contains("<t>=1+1</t>"));
    rig.run("report week.pdf").exits(2).complains("name the file .csv or .xlsx");
    rig.run("report shelf.db --format csv").exits(2).complains("the database itself");
}

#[test]
fn a_sellers_first_sweep_records_its_problems_and_announces_none() {
    let rig = Rig::new();
    rig.list("MUG", sold_out());
    rig.run("sweep").exits(0);
    rig.list("CUP", sold_out());
    rig.run("sweep").exits(0);
    rig.run("problems list").exits(0).prints("or before").prints("2 problems.");
    let told = rig.run("changes --type problem.*").exits(0).stdout;
    assert!(told.contains("CUP") && !told.contains("MUG"), "{told}");
}
