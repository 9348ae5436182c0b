//! `docs/warehouse.md`, followed word for word.

use std::fs;
use std::path::Path;

use crate::rig::{Node, Process, Rig, timeless};

#[test]
fn each_command_of_the_warehouse_guide_prints_what_the_guide_shows() {
    let (rig, repository) = (Rig::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let guide = fs::read_to_string(repository.join("docs/warehouse.md")).unwrap();
    fs::remove_file(rig.path("trueshelf.toml")).unwrap();
    for file in fs::read_dir(repository.join("examples/warehouse")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), rig.path(file.file_name().to_str().unwrap())).unwrap();
    }

    let blocks = guide.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(steps.len() > 15);
    for step in steps {
        let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
        let ended = Process::spawn(&mut rig.shell(line)).wait().exits(0);
        assert_eq!(timeless(&(ended.stdout + &ended.stderr)), timeless(shown), "{line}");
    }

    // The last part starts the service, here on a free port, and calls it.
    let config = fs::read_to_string(rig.path("trueshelf.toml")).unwrap();
    rig.configure(config.replace("127.0.0.1:8420", "127.0.0.1:0"));
    let mut node = Node::start(rig.command(&["run"]).env("TRUESHELF_TOKEN", "change-me"));
    node.token = "change-me";
    let target = |start: &str| {
        format!(
            "/v1/{start}{}",
            guide.split(&format!("8420/v1/{start}")).nth(1).unwrap().split('\'').next().unwrap()
        )
    };
    assert_eq!(node.get(&target("lookup"))["skus"][0]["sku"], "RICE");
    let (status, counts) =
        node.request("POST", &target("catalog-events"), fs::read(rig.path("events.jsonl")).unwrap());
    assert_eq!((status, &counts["duplicate"]), (200, &3.into()));
}
