//! The maintainers' scripts.

use crate::support::*;
use crate::with_tools;

#[test]
fn missing_models_lists_only_the_ids_that_the_catalogue_lacks() {
    let project = with_tools(&Project::folder());
    project.write("run.py", &package_file("scripts/missing_models.py"));
    let run = |types: &str| {
        project.write("package/models.d.ts", types);
        project.sh("tar czf sdk.tgz package && python3 run.py sdk.tgz")
    };
    run("export type Model = 'claude-opus-4-7' | 'o3';")
        .ok()
        .says("lacks 0 of 2");
    run("export type Model = 'claude-opus-4-7' | 'claude-opus-9-1' | 'gpt-9-audio';")
        .exits(1)
        .says("lacks 1 of 2 ids\n  claude-opus-9-1\n");
    run("export type Other = 'a';")
        .exits(2)
        .says("lists no models");
}
