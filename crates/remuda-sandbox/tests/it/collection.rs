//! Garbage collection, as the Kubernetes documentation describes it.

use crate::clients::Shell;

/// `own CHILD OWNER...` makes a ConfigMap that those own. `left` lists what remains, with its finalizers and owners.
const WORDS: &str = r#"
own() {
  local child=$1 owners=; shift
  for owner; do
    uid=$(kubectl get cm "$owner" -o jsonpath='{.metadata.uid}')
    owners+="{apiVersion: v1, kind: ConfigMap, name: $owner, uid: $uid, blockOwnerDeletion: true},"
  done
  printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {test: x}, ownerReferences: [%s]}' "$child" "$owners" |
    kubectl apply -f - >/dev/null
}
hold() { kubectl patch "$@" --type=merge -p '{"metadata":{"finalizers":["example.com/hold"]}}' >/dev/null; }
free() { kubectl patch "$@" --type=merge -p '{"metadata":{"finalizers":null}}' >/dev/null; }
gone() { kubectl delete "$@" --wait=false >/dev/null; }
left() {
  kubectl get cm -l test -o jsonpath='{range .items[*]}{.metadata.name}({.metadata.finalizers[*]}|{.metadata.ownerReferences[*].name}) {end}'
}
"#;

#[test]
fn dependents_follow_their_owners() {
    let cases = [
        ("background", "own a; own b a; own c b; gone cm a", ""),
        ("orphan", "own a; own b a; own c b; gone cm a --cascade=orphan", "b(|) c(|b)"),
        ("another owner stays", "own a; own b; own c a b; gone cm a", "b(|) c(|b)"),
        (
            "foreground waits",
            "own a; own b a; own c b; hold cm c; gone cm a --cascade=foreground",
            "a(foregroundDeletion|) b(foregroundDeletion|a) c(example.com/hold|b)",
        ),
        ("foreground ends", "own a; own b a; own c b; hold cm c; gone cm a --cascade=foreground; free cm c", ""),
        ("a ring", "own a; own b a; own a b; gone cm a --cascade=foreground", ""),
        ("a held owner keeps them", "own a; own b a; hold cm a; gone cm a", "a(example.com/hold|) b(|a)"),
    ];
    for (case, steps, left) in cases {
        assert_eq!(Shell::storing().run(&format!("{WORDS}{steps}; left")), left, "{case}");
    }
}

#[test]
fn a_namespace_goes_once_it_is_empty() {
    let shell = Shell::storing();
    shell.given(&format!("{WORDS}kubectl create ns shop; kubectl create cm a -n shop; hold cm a -n shop"));
    // The contents are still there when the same command comes to them.
    shell.given("kubectl create cm b -n shop; kubectl delete --wait=false -n shop ns/shop cm/b");
    shell.given("kubectl wait --for=delete sa/default -n shop --timeout=90s");
    assert_eq!(shell.run("kubectl get ns shop -o jsonpath='{.status.phase}'"), "Terminating");
    assert_eq!(shell.run("kubectl get cm,sa -n shop -o name"), "configmap/a");
    assert!(shell.run("kubectl create cm b -n shop").contains("because it is being terminated"));
    assert!(shell.run(&format!("{WORDS}free cm a -n shop; kubectl get ns shop")).contains("(NotFound)"));
}

#[test]
fn custom_resources_go_with_their_definition() {
    let shell = Shell::storing();
    shell.given("kubectl create -f chart/crds; kubectl create -f widget.yaml; kubectl delete -f chart/crds");
    assert!(shell.run("kubectl get --raw /apis/example.com/v1/widgets").contains("(NotFound)"));
    shell.given("kubectl create -f chart/crds");
    assert_eq!(shell.run("kubectl get widgets -o name"), "");
}
