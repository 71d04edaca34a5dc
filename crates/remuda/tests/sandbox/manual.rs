//! The `console` blocks of the manual. Each page gets a copy of the examples, and a sandbox as its live cluster.

use crate::shell::{ROOT, Sandbox};
use crate::transcript;

fn check(page: &str) {
    let mut sandbox = Sandbox::paused("-f examples/shop");
    sandbox.shell.given("cp -R examples ~");
    sandbox.shell.folder = sandbox.shell.home.path().to_owned();
    let page = std::fs::read_to_string(ROOT.join(page)).unwrap();
    transcript::check(&sandbox, &page);
}

#[test]
fn the_readme_is_true() {
    check("README.md");
}

#[test]
fn the_pages_for_jobs_are_true() {
    ["docs/failure.md", "docs/upgrade.md", "docs/ci.md", "docs/diff.md", "docs/explain.md", "docs/size.md"]
        .into_iter()
        .for_each(check);
}

#[test]
fn the_reference_pages_are_true() {
    [
        "docs/scenarios.md",
        "docs/settings.md",
        "docs/sweep.md",
        "docs/karpenter.md",
        "docs/live.md",
        "examples/README.md",
    ]
    .into_iter()
    .for_each(check);
}
