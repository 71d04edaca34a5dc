//! The arguments of kubectl, read as kubectl reads them.

use remuda_model::{CountOrPercent, LabelEdit, Labels, Node, Quantity, Rng, Selector, Status, Taint, TaintEdit};

#[test]
fn quantities_round_up_to_a_thousandth_and_never_overflow() {
    let largest = i128::from(i64::MAX) * 1000;
    let cases = [
        ("250m", 250),
        (" 0.5 ", 500),
        ("1n", 1),
        ("1e-2000000000", 1),
        ("0e2000000000", 0),
        ("1.5Ki", 1_536_000),
        ("2k", 2_000_000),
        ("1E3", 1_000_000),
        ("-1.0001", -1001),
        ("1.000000000000000000000000000000000000000001", 1001),
        ("0.000000000000000000000000000000000000000000", 0),
        ("8Ei", largest),
        ("1e2000000000", largest),
        ("99999999999999999999999999999999999999999999Ei", largest),
    ];
    for (text, millis) in cases {
        assert_eq!(text.parse(), Ok(Quantity(millis)), "{text}");
    }
    assert_eq!("512MB".parse::<Quantity>().unwrap_err(), r#""512MB" is not a quantity; did you mean "512Mi"?"#);
}

#[test]
fn selectors_read_as_kubectl_reads_them() {
    let labels: Labels = [("app", "web"), ("rank", "5"), ("empty", "")].into_iter().collect();
    let cases = [
        ("", true),
        ("app=web", true),
        ("app == web , rank", true),
        ("app!=web", false),
        ("tier!=db", true),
        ("app in (db, web),!tier", true),
        ("app notin (db,web)", false),
        ("rank>4,rank<6", true),
        ("empty=", true),
        ("!app", false),
    ];
    for (text, matches) in cases {
        assert_eq!(text.parse::<Selector>().unwrap().matches(&labels), matches, "{text}");
    }
    for text in ["=web", "app=web,", "app in web", "app in (web", "rank>x", "a b", "app=a b", "!app=web", "app:web"] {
        assert!(text.parse::<Selector>().is_err(), "{text}");
    }
}

#[test]
fn taint_edits_act_as_kubectl_taint_does() {
    let cases = [
        ("disk=worse:NoSchedule", "disk:NoExecute disk=worse:NoSchedule"),
        ("example.com/gpu:PreferNoSchedule", "disk=bad:NoSchedule disk:NoExecute example.com/gpu:PreferNoSchedule"),
        ("disk:NoSchedule-", "disk:NoExecute"),
        ("disk=other:NoSchedule-", "disk:NoExecute"),
        ("disk-", ""),
    ];
    for (edit, left) in cases {
        let mut node = Node::default();
        for edit in ["disk=bad:NoSchedule", "disk:NoExecute", edit] {
            edit.parse::<TaintEdit>().unwrap().apply(&mut node);
        }
        assert_eq!(node.taints().map(Taint::to_string).collect::<Vec<_>>().join(" "), left, "{edit}");
    }
    for text in
        ["disk", "disk=bad", "disk=bad-", ":NoSchedule", "disk:Never", "a=b=c:NoSchedule", "a:b:NoSchedule", "-"]
    {
        assert!(text.parse::<TaintEdit>().is_err(), "{text}");
    }
}

#[test]
fn label_edits_act_as_kubectl_label_does() {
    let mut node = Node::default();
    for edit in ["a=1", "b=2", "a=3", "c=", "b-"] {
        edit.parse::<LabelEdit>().unwrap().apply(&mut node);
    }
    assert_eq!(node.labels, [("a", "3"), ("c", "")].into_iter().collect());
    for text in ["a", "=1", "a=b-", "a b=1"] {
        assert!(text.parse::<LabelEdit>().is_err(), "{text}");
    }
}

#[test]
fn whatever_is_read_from_random_text_reads_back_the_same() {
    const PIECES: [&str; 26] = [
        "a",
        "0",
        "9",
        "99999999999",
        ".",
        "-",
        "+",
        "e",
        "E",
        "i",
        "m",
        "%",
        "=",
        "!",
        ",",
        "(",
        ")",
        " ",
        " in ",
        "<",
        ":",
        ":NoExecute",
        "/",
        "é",
        "true",
        "\0",
    ];
    fn reads_back<T: std::str::FromStr + ToString + PartialEq>(text: &str) -> usize {
        let Ok(read) = text.parse::<T>() else { return 0 };
        assert!(read.to_string().parse::<T>().is_ok_and(|again| again == read), "{text:?}");
        1
    }
    let (mut rng, mut accepted) = (Rng::new(1, "syntax"), [0; 6]);
    for _ in 0..50_000 {
        let text: String = (0..rng.below(6)).map(|_| PIECES[rng.below(PIECES.len())]).collect();
        accepted[0] += reads_back::<Selector>(&text);
        accepted[1] += reads_back::<TaintEdit>(&text);
        accepted[2] += reads_back::<LabelEdit>(&text);
        accepted[3] += reads_back::<CountOrPercent>(&text);
        accepted[4] += usize::from(text.parse::<Status>().is_ok());
        if let Ok(quantity) = text.parse::<Quantity>() {
            assert_eq!(format!("{}m", quantity.0).parse(), Ok(quantity), "{text:?}");
            accepted[5] += 1;
        }
    }
    assert!(accepted.iter().all(|count| *count > 100), "{accepted:?}");
}
