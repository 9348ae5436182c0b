use trueshelf_sim::{CA, Catalog, Effect, Fault, Flaw, US};

use crate::rig::{Rig, SELLER, TOKEN, client, runtime};

#[test]
fn doctor_sellers_show_and_the_console_say_which_shortcuts_are_confirmed_and_why_one_is_off() {
    let rig = Rig::new();
    rig.run("doctor").prints("reading by search is not tested yet").never_says("several stores");
    rig.edit(r#"marketplaces = ["US"]"#, r#"marketplaces = ["US", "CA"]"#);
    Catalog::new(rig.amazon.clone(), 1).with_content_up_to(500).stock_everywhere(SELLER, &[US, CA], 80);
    rig.amazon.fault(Fault::new(Effect::Mishandle(Flaw::FirstStoresOffers)));
    rig.run("sweep").exits(0);
    rig.assert_copy_equals_amazon();

    for command in ["doctor", &format!("sellers show {SELLER}")] {
        rig.run(command)
            .prints("reading by search was confirmed on")
            .prints("reading several stores in one call was switched off on")
            .prints("differed from a plain get in the offers of");
    }
    let node = rig.start();
    let request = client().get(format!("{}/sellers", node.url)).header("x-api-key", TOKEN);
    let page = runtime().block_on(async { request.send().await.unwrap().text().await.unwrap() });
    assert!(page.contains("In NA, reading several stores in one call was switched off on"), "{page}");

    rig.append("\n[amazon.reads]\nseveral_stores = false\n");
    rig.run(&format!("sellers show {SELLER}")).prints("by search").never_says("several stores");
}
