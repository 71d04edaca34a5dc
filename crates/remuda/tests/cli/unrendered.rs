//! What a tool has yet to render, and `-k`, which renders it.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::manifests::{deployment, nodes, scenario};
use crate::run::{Folder, Run, items, one, repository};

const ONE_REPLICA: &str = "resources: [web.yaml]\nreplicas: [{name: web, count: 1}]\n";

fn folder(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(&[("nodes.yaml", &nodes(&["a1", "b1", "c1"]))]);
    for (name, text) in files {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, text);
    }
    folder
}

fn unmodelled(folder: &Folder, paths: &str) -> String {
    let result = folder.remuda(&format!("simulate -f nodes.yaml {paths} -o json")).json();
    items(&result["unmodelled"]).iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

fn with_kubectl(folder: &Folder, line: &str) -> Run {
    let mut command = folder.command(line);
    Run::of(command.env("PATH", repository().join(".tools/k8s/bin")).env("HOME", folder.path("")))
}

fn replicas(run: Run) -> Value {
    one(&run.json()["workloads"], json!({"workload": "default/Deployment/web"}))["desired"].clone()
}

#[test]
fn a_kustomization_is_named_by_any_of_its_names() {
    let head = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n";
    for (name, head) in [("kustomization.yaml", head), ("kustomization.yml", ""), ("Kustomization", "")] {
        let (file, text) = (format!("repo/apps/web/{name}"), format!("{head}{ONE_REPLICA}"));
        let (web, api) = (deployment("web", 3, ""), deployment("api", 1, ""));
        let said = unmodelled(
            &folder(&[(&file, &text), ("repo/apps/web/web.yaml", &web), ("repo/api.yaml", &api)]),
            "-f repo",
        );
        assert!(said.contains("repo/apps/web (render with -k"), "{name}: {said}");
        assert!(said.contains("Deployment/web") && !said.contains("Deployment/api"), "{name}: {said}");
    }
}

#[test]
fn an_overlay_is_named_in_place_of_its_base_and_doubts_what_it_edits() {
    let folder = folder(&[
        ("repo/base/kustomization.yaml", "resources: [web.yaml]"),
        ("repo/base/web.yaml", &deployment("web", 3, "")),
        ("repo/prod/kustomization.yaml", "resources: [../base]\nreplicas: [{name: web, count: 1}]"),
    ]);
    let said = unmodelled(&folder, "-f repo");
    assert!(said.contains("repo/prod") && !said.contains("repo/base") && said.contains("Deployment/web"), "{said}");
    assert!(!unmodelled(&folder, "-f repo/base").contains("Deployment/web"));
}

#[test]
fn a_release_is_named_unless_its_workloads_are_there() {
    let release = |version: &str, kind: &str, metadata: &str, spec: &str| {
        format!("---\n{{apiVersion: {version}, kind: {kind}, metadata: {{name: db, {metadata}}}, spec: {{{spec}}}}}\n")
    };
    let (flux, argo) = ("helm.toolkit.fluxcd.io/v2", "argoproj.io/v1alpha1");
    let marked =
        deployment("web", 1, "").replace("default, labels: {", "default, labels: {app.kubernetes.io/instance: db, ");
    let cases = [
        (release(flux, "HelmRelease", "", ""), true),
        (release("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "", "path: ./elsewhere"), true),
        (release("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "", "path: ./apps/api"), false),
        (release(argo, "Application", "", "source: {path: apps/api}"), false),
        (release(argo, "Application", "", "source: {path: apps/api, kustomize: {namePrefix: x}}"), true),
        (release(argo, "ApplicationSet", "", ""), true),
        (release("helm.cattle.io/v1", "HelmChart", "", ""), true),
        (release("source.toolkit.fluxcd.io/v1", "HelmChart", "", ""), false),
        (release("app.k8s.io/v1beta1", "Application", "", ""), false),
        (release(flux, "HelmRelease", "resourceVersion: '7'", ""), false),
        (release(flux, "HelmRelease", "", "") + &marked, false),
        (release(flux, "HelmRelease", "", "") + &marked.replace("instance: db", "instance: other"), true),
    ];
    for (text, is_named) in cases {
        let folder = folder(&[("repo/release.yaml", &text), ("repo/apps/api/api.yaml", &deployment("api", 1, ""))]);
        assert_eq!(unmodelled(&folder, "-f repo").contains("/db (render with"), is_named, "{text}");
    }
}

#[test]
fn a_chart_or_helmfile_is_named_once_and_loads_alone() {
    let folder = folder(&[
        ("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
        ("chart/templates/broken.yaml", "{{- if .Values.on }}\nkind: Service\n{{- end }}\n"),
        ("chart/templates/quoted.yaml", &deployment("'{{ .Release.Name }}'", 1, "")),
        ("chart/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}"),
        ("releases/helmfile.yaml.gotmpl", "{{ range .Values.all }}\nreleases: []\n{{ end }}\n"),
    ]);
    for (path, hint) in [("chart", "helm template"), ("releases", "helmfile template")] {
        let result = folder.remuda(&format!("simulate -f {path} -o json")).json();
        let [said] = items(&result["unmodelled"]) else { panic!("{result}") };
        assert!(said.as_str().is_some_and(|said| said.contains(hint) && !said.contains("charts/db")), "{said}");
    }
}

#[test]
fn k_renders_in_its_place_among_the_files() {
    let folder = folder(&[
        ("app/kustomization.yaml", ONE_REPLICA),
        ("app/web.yaml", &deployment("web", 3, "")),
        ("two.yaml", &deployment("web", 2, "")),
        ("test.yaml", &scenario("kustomize: app")),
    ]);
    for (flags, wanted) in [("-k app", 1), ("-f two.yaml -k app", 1), ("-k app -f two.yaml", 2), ("test.yaml", 1)] {
        assert_eq!(
            replicas(with_kubectl(&folder, &format!("simulate {flags} -f nodes.yaml -o json"))),
            wanted,
            "{flags}"
        );
    }
    assert_eq!(with_kubectl(&folder, "simulate -k app -o json").json()["unmodelled"], json!([]));
}

#[test]
fn k_falls_back_on_kustomize_and_says_what_went_wrong() {
    let folder = folder(&[
        ("app/kustomization.yaml", ONE_REPLICA),
        ("plain/web.yaml", ""),
        ("bin/kustomize", &format!("#!/bin/sh\n[ \"$1\" = build ] && echo \"{}\"\n", deployment("web", 2, ""))),
    ]);
    std::fs::set_permissions(folder.path("bin/kustomize"), PermissionsExt::from_mode(0o755)).unwrap();
    let with_path = |path| Run::of(folder.command("simulate -k app -o json").env("PATH", folder.path(path)));
    assert_eq!(replicas(with_path("bin")), 2);
    with_path("plain").exits(2).complains(&["neither kubectl nor kustomize is on PATH"]);
    with_kubectl(&folder, "sweep -k app").exits(2).complains(&["`kubectl kustomize` failed", "web.yaml"]);
    with_kubectl(&folder, "sweep -k plain").exits(2).complains(&["no kustomization.yaml", "-f"]);
    with_kubectl(&folder, "sweep -k nowhere").exits(2).complains(&["no such folder"]);
    with_kubectl(&folder, "sweep -k nodes.yaml").exits(2).complains(&["not a folder"]);
}

#[test]
fn applying_what_was_never_rendered_makes_the_run_unsure() {
    let web = deployment("web", 3, "");
    let steps = scenario("steps: [{at: 0s, apply: {file: web}}]");
    let folder = folder(&[("web/kustomization.yaml", ONE_REPLICA), ("web/web.yaml", &web), ("apply.yaml", &steps)]);
    let result = folder.remuda("simulate apply.yaml -f nodes.yaml -o json").json();
    assert!(result["unmodelled"].to_string().contains("1 kustomization"), "{}", result["unmodelled"]);
}
