//! A formatter must not break what is signed, and finds nothing to say of what agentguard writes.

use crate::support::*;
use crate::with_tools;

#[test]
fn prettier_neither_flags_nor_breaks_a_chain() {
    let project = with_tools(&Project::empty());
    project.write("AGENTS.md", ROSTER);
    project.write(SETTINGS, PLANTED);
    project.sh("prettier --write .").ok();
    project.init("").ok();
    project.commit().ok();
    project.replace(SETTINGS, "start.sh", "other.sh");
    project.run("request --reason rename").ok();
    project.sh("prettier --check .").ok();
    project.approve().ok();
    project.sh("prettier --check .").ok();

    project.sh("prettier --write --use-tabs --single-quote --print-width 20 --end-of-line crlf . && agentguard rehash").ok();
    project.commit().ok();
}
