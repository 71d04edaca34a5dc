//! Durations, and the catalog of instance types.

use remuda_model::{InstanceTypes, Span};

const MI: i64 = 1 << 20;

#[test]
fn durations_read_as_go_reads_them() {
    for (text, millis) in [("0", 0), ("90s", 90_000), ("1h30m", 5_400_000), ("1.5m", 90_000), (".5s", 500)] {
        assert_eq!(text.parse(), Ok(Span(millis)), "{text}");
    }
    for text in ["", "10", "s", "-5s", "5 minutes", "1..2s", "1e9s", "99999999999999999999h"] {
        assert!(text.parse::<Span>().is_err(), "{text}");
    }
}

#[test]
fn durations_print_briefly() {
    for (seconds, text) in [(0, "0s"), (50, "50s"), (300, "5m"), (362, "6m02s"), (5400, "1h30m")] {
        assert_eq!(Span::seconds(seconds).to_string(), text);
    }
}

#[test]
fn nodes_offer_most_of_their_machine() {
    let catalog = InstanceTypes::built_in();
    assert_eq!(catalog.get("m5.large").unwrap().allocatable(29).cpu, 1930, "as on EKS");
    for machine in catalog.iter() {
        let offered = machine.allocatable(110);
        assert!(offered.cpu >= i64::from(machine.vcpu) * 880, "{}", machine.name);
        assert!(offered.memory / MI * 100 >= i64::from(machine.memory_mib) * 88, "{}", machine.name);
    }
}

#[test]
fn a_table_changes_prices_and_adds_types() {
    let table = "instance_type,usd_per_hour,vcpu,memory_mib\r\nm5.large, 0.03,,\r\n\"rack\",,64,262144\r\n";
    let catalog = InstanceTypes::built_in().with_overrides(table).unwrap();
    let summary = |name| catalog.get(name).map(|found| (found.vcpu, found.usd_per_hour));
    assert_eq!(summary("m5.large"), Some((2, Some(0.03))));
    assert_eq!(summary("rack"), Some((64, None)));
}

#[test]
fn a_bad_table_is_refused_with_its_line() {
    let cases = [
        ("type,cpu\nx,1", "the first line must name the columns"),
        ("instance_type,vcpu\nx,1", "line 2: \"x\" needs a memory_mib above 0"),
        ("instance_type,vcpu\nm5.large,two", "line 2: \"two\" is not a valid vcpu"),
        ("instance_type,usd_per_hour\nm5.large,NaN", "line 2: the price"),
    ];
    for (table, wanted) in cases {
        let refusal = InstanceTypes::built_in().with_overrides(table).unwrap_err();
        assert!(refusal.starts_with(wanted), "{refusal}");
    }
}

#[test]
fn indexes_are_joined_into_ranges() {
    let mut set: remuda_model::IndexSet = "7,0-2,4".parse().unwrap();
    assert_eq!((set.to_string(), set.len()), ("0-2,4,7".into(), 5));
    [3, 8, 8].into_iter().for_each(|index| set.insert(index));
    assert_eq!((set.to_string(), set.next_absent(1)), ("0-4,7,8".into(), 5));
    assert_eq!(set.shared_with(&"1,4-7".parse().unwrap()), 3);
    for text in ["", "3-1", "a", "1,,2", "4294967295"] {
        assert!(text.parse::<remuda_model::IndexSet>().is_err(), "{text}");
    }
}
