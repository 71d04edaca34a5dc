//! Durations, and the catalog of instance types.

use remuda_model::{CloudProvider, InstanceTypes, NodeSetup, Span};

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
fn every_row_of_the_built_in_table_is_read() {
    let catalog = InstanceTypes::built_in();
    let count = |provider| catalog.iter().filter(|machine| machine.provider == Some(provider)).count();
    assert_eq!([CloudProvider::Aws, CloudProvider::Gcp, CloudProvider::Azure].map(count), [1370, 560, 1404]);
    assert!(catalog.iter().all(|machine| catalog.get(&machine.name) == Some(machine)), "the rows are sorted");
    assert!(catalog.with_overrides(include_str!("../src/instance_types/types.csv")).unwrap().iter().eq(catalog.iter()));
}

/// Published nodes: their memory and disk in KiB, and then the millicores, KiB, bytes and pods that they offer.
#[test]
fn a_real_node_offers_what_its_provider_leaves() {
    let cases = [
        ("g4dn.xlarge", None, 16_164_852, 20_893_676, (3920, 15_474_676, 18_181_869_946, 29)),
        ("n2-standard-4", Some(22), 16_380_004, 98_831_908, (3920, 13_591_652, 47_060_071_478, 22)),
        ("Standard_E4s_v3", None, 32_865_016, 129_886_128, (3860, 27_591_416, 119_703_055_367, 250)),
    ];
    for (name, max_pods, memory, disk, (cpu, offered_memory, offered_disk, pods)) in cases {
        let (machine, setup) =
            (*InstanceTypes::built_in().get(name).unwrap(), NodeSetup { max_pods, ..Default::default() });
        let exact = machine.size_with(memory << 10, disk << 10, &setup).allocatable;
        assert_eq!((exact.cpu, exact.memory >> 10, exact.pods), (cpu, offered_memory, pods), "{name}");
        // The kubelet takes its percentage in single precision.
        assert!(exact.ephemeral_storage.abs_diff(offered_disk) < 1000, "{name}: {}", exact.ephemeral_storage);
        let shortfall = 1.0 - machine.real_size(&setup).allocatable.memory as f64 / exact.memory as f64;
        assert!((0.0..0.01).contains(&shortfall), "{name}: {shortfall}");
    }
}

#[test]
fn karpenters_estimate_is_that_of_its_documented_node_claim() {
    let size = InstanceTypes::built_in().get("c5a.2xlarge").unwrap().estimated_size(&NodeSetup::default(), 0.075);
    let offered = size.allocatable;
    assert_eq!((size.capacity.memory / MI, offered.memory / MI), (15_155, 14_162));
    assert_eq!((offered.cpu, offered.ephemeral_storage >> 30, offered.pods), (7910, 17, 58));
}

#[test]
fn a_managed_group_caps_the_pod_limit() {
    let limit = |name, is_managed| {
        InstanceTypes::built_in().get(name).unwrap().pod_limit(&NodeSetup { is_managed, ..Default::default() })
    };
    assert_eq!([limit("t3.small", true), limit("m5.4xlarge", false)], [11, 234]);
    assert_eq!([limit("m5.4xlarge", true), limit("m5.24xlarge", true)], [110, 250]);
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
