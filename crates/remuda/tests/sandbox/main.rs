//! `remuda sandbox` under the real kubectl, helm, k9s and kube-scheduler.

mod clients;
mod manual;
mod process;
mod shell;
mod transcript;

use self::shell::{ROOT, Sandbox};

#[test]
fn the_tutorial_is_true() {
    transcript::check(&Sandbox::start(""), &std::fs::read_to_string(ROOT.join("docs/sandbox.md")).unwrap());
}

#[test]
fn workloads_and_volumes_behave_as_on_a_real_cluster() {
    transcript::check(&Sandbox::paused("--nodes 3"), include_str!("transcripts/workloads.md"));
}

#[test]
fn endpoints_quotas_orphans_and_tokens_behave_as_on_a_real_cluster() {
    transcript::check(&Sandbox::paused("--nodes 3"), include_str!("transcripts/controllers.md"));
}

#[test]
fn karpenter_launches_and_removes_nodes() {
    let sandbox = Sandbox::paused("-f examples/nodepool-edit/cluster.yaml");
    transcript::check(&sandbox, include_str!("transcripts/karpenter.md"));
}

#[test]
fn nodes_take_faults_steps_and_patches() {
    transcript::check(&Sandbox::paused("--nodes 3"), include_str!("transcripts/faults.md"));
}

#[test]
fn kubelets_wait_for_hooks_and_shut_down_and_agents_read_logs() {
    let flags = "--nodes 3 --settings crates/remuda/tests/sandbox/files/kubelet.yaml";
    transcript::check(&Sandbox::paused(flags), include_str!("transcripts/kubelet.md"));
}

#[test]
fn the_autoscaler_cuts_a_hook_short_after_ten_minutes() {
    let sandbox = Sandbox::paused("-f crates/remuda/tests/sandbox/files/slow-to-stop.yaml --pool general=1:2");
    transcript::check(&sandbox, include_str!("transcripts/slow-to-stop.md"));
}

#[test]
fn a_scenario_brings_its_cluster_settings_and_steps() {
    transcript::check(
        &Sandbox::paused("--speed 0.001 examples/silent-node/tuned.yaml"),
        include_str!("transcripts/scenario.md"),
    );
}

#[test]
fn an_export_is_served_and_carries_on() {
    transcript::check(
        &Sandbox::paused("-f crates/remuda/tests/sandbox/files/export.yaml"),
        include_str!("transcripts/export.md"),
    );
}

#[test]
fn the_quotas_of_the_input_bind() {
    transcript::check(
        &Sandbox::paused("--nodes 3 -f crates/remuda/tests/sandbox/files/rationed.yaml"),
        include_str!("transcripts/quotas.md"),
    );
}
