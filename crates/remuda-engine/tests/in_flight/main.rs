//! The ledger of writes in flight, step by step.

mod bench;

use remuda_engine::in_flight::Failure::*;

use self::bench::Step::*;
use self::bench::play;

/// Each is an earlier action, and one that must wait for it and fall with it.
const ORDERED: [(&str, bench::Step, &str, &str); 9] = [
    ("cordon a", Decide("evict web"), "evict web", "read a"),
    ("cordon a", Decide("bind new a"), "bind new a", "read a"),
    ("record 1", Scale("launch t"), "launch t", "read general"),
    ("record 1", Scale("cordon a"), "cordon a", "read general"),
    ("record 1", Scale("evict web"), "evict web", "read general"),
    ("evict web", Scale("end a"), "end a", "read web"),
    ("evict brief", Scale("end a"), "end a", "read brief"),
    ("evict brief", Decide("bind new a"), "bind new a", "read brief"),
    ("evict brief", Decide("bind loner b"), "bind loner b", "read brief"),
];

#[test]
fn a_write_waits_for_the_one_that_it_rests_on_and_falls_with_it() {
    for (first, second, name, read) in &ORDERED {
        let [only_first, only_second, only_read] = [first, name, read].map(std::slice::from_ref);
        let case = format!("{name} after {first}");
        let start = [Decide(first), *second, Sends(only_first)];
        let done = [Succeeds(first), Sends(only_second)];
        let failed =
            [Fails(first, Conflict), Sends(only_read), Succeeds(read), Sends(&[]), WaitMillis(99_000), Sends(&[])];
        play(&[(&case, &[&start[..], &done].concat()), (&case, &[&start[..], &failed].concat())]);
    }
}

#[test]
fn unrelated_writes_go_together_with_the_pressing_ones_first() {
    play(&[
        ("another node", &[Decide("cordon b"), Decide("evict web"), Sends(&["cordon b", "evict web"])]),
        ("room elsewhere", &[Decide("evict brief"), Decide("bind new b"), Sends(&["evict brief", "bind new b"])]),
        ("room that is still taken", &[Decide("evict web"), Decide("bind new a"), Sends(&["evict web", "bind new a"])]),
        ("not the autoscaler's", &[Scale("record 1"), Decide("evict web"), Sends(&["record 1", "evict web"])]),
        ("nodes before pods", &[Decide("evict web"), Decide("cordon b"), Sends(&["cordon b", "evict web"])]),
        ("marks last", &[Decide("mark new"), Decide("evict web"), Sends(&["evict web", "mark new"])]),
        (
            "but not before a bind",
            &[Decide("mark db"), Decide("mark new"), Decide("bind new b"), Sends(&["mark new", "mark db"])],
        ),
    ]);
}

#[test]
fn an_object_has_one_request_at_a_time() {
    play(&[
        ("a node's edits", &[Decide("cordon a"), Decide("annotate a"), Sends(&["cordon a, annotate a"])]),
        ("a pool's statuses", &[Scale("record 1"), Scale("record 2"), Sends(&["record 1, record 2"])]),
        (
            "a node's status goes first and alone, and does not let an eviction overtake the cordon",
            &[
                Decide("cordon a"),
                Decide("silence a"),
                Decide("evict web"),
                Sends(&["silence a"]),
                Succeeds("silence a"),
                Sends(&["cordon a"]),
                Succeeds("cordon a"),
                Sends(&["evict web"]),
            ],
        ),
        ("a machine", &[Scale("end a"), Scale("end a"), Sends(&["end a"]), Scale("end a"), Sends(&[])]),
    ]);
}

#[test]
fn news_is_held_back_until_it_shows_the_write() {
    for (action, pod) in &[("bind new a", "new"), ("evict web", "web")] {
        let [sent, settled] = [action, pod].map(std::slice::from_ref);
        let start = [Decide(action), Sends(sent)];
        let reply_first = [Succeeds(action), ShowsOld(pod), Settles(&[]), Shows(action), Settles(settled)];
        let watch_first = [Shows(action), Settles(&[]), Succeeds(action), Settles(settled)];
        play(&[(action, &[&start[..], &reply_first].concat()), (action, &[&start[..], &watch_first].concat())]);
    }
}

#[test]
fn a_failure_is_followed_by_a_read_unless_a_bind_may_yet_land() {
    let cases: [(&[_], _, &[&str]); 6] = [
        (&["bind new a"], NoAnswer, &["bind new a"]),
        (&["bind new a"], Unavailable, &["read new"]),
        (&["bind new a"], Refused, &["read new"]),
        (&["evict web"], NoAnswer, &["read web"]),
        (&["cordon a"], Unavailable, &["read a"]),
        (&["cordon a"], Refused, &["read a"]),
    ];
    for (sent, failure, next) in cases {
        let action = sent[0];
        let waits = [WaitMillis(199), Sends(&[]), WaitMillis(1), Sends(next), Settles(&[])];
        play(&[(action, &[&[Decide(action), Sends(sent), Fails(action, failure)], &waits[..]].concat())]);
    }
}

#[test]
fn failures_in_a_row_slow_down() {
    const BIND: &str = "bind new a";
    play(&[
        (
            "a bind is repeated until it is answered",
            &[
                Decide(BIND),
                Sends(&[BIND]),
                Fails(BIND, NoAnswer),
                WaitMillis(200),
                Sends(&[BIND]),
                Fails(BIND, Unavailable),
                WaitMillis(400),
                Sends(&[BIND]),
                Fails(BIND, Conflict),
                WaitMillis(800),
                Sends(&["read new"]),
            ],
        ),
        (
            "only the first conflict is followed up at once",
            &[
                Decide("cordon a"),
                Sends(&["cordon a"]),
                Fails("cordon a", Conflict),
                Sends(&["read a"]),
                Succeeds("read a"),
                Settles(&["a!"]),
                Decide("cordon a"),
                Sends(&["cordon a"]),
                Fails("cordon a", Conflict),
                WaitMillis(399),
                Sends(&[]),
                WaitMillis(1),
                Sends(&["read a"]),
            ],
        ),
    ]);
}

#[test]
fn what_is_decided_on_a_failed_write_waits_for_as_long_as_the_view_shows_that() {
    play(&[
        (
            "a pool that cannot be read again launches nothing",
            &[
                Scale("record 1"),
                Sends(&["record 1"]),
                Fails("record 1", Conflict),
                Sends(&["read general"]),
                Fails("read general", Refused),
                Scale("launch t"),
                Sends(&[]),
            ],
        ),
        (
            "an eviction that is dropped before the watch shows the pod's bind",
            &[
                Decide("bind new a"),
                Sends(&["bind new a"]),
                Succeeds("bind new a"),
                Decide("evict new"),
                GoesStale,
                Scale("end a"),
                Sends(&["read new"]),
                Succeeds("read new"),
                Settles(&["new!"]),
                Sends(&[]),
            ],
        ),
    ]);
}

#[test]
fn a_wait_ends() {
    play(&[
        (
            "after 30s",
            &[
                Decide("cordon a"),
                Decide("evict web"),
                WaitMillis(29_999),
                Sends(&["cordon a"]),
                Settles(&[]),
                WaitMillis(1),
                Sends(&[]),
                Settles(&["web!"]),
            ],
        ),
        (
            "when another has deleted the pod",
            &[Scale("evict web"), Scale("end a"), Sends(&["evict web"]), ShowsGone("web"), Sends(&["end a"])],
        ),
        (
            "when the view goes stale, for all that is not sent",
            &[
                Decide("cordon a"),
                Sends(&["cordon a"]),
                Decide("evict web"),
                Decide("bind new b"),
                Scale("launch t"),
                GoesStale,
                Succeeds("cordon a"),
                Sends(&[]),
                Settles(&["a", "new!", "web!"]),
            ],
        ),
    ]);
}

#[test]
fn a_bind_waits_for_its_volumes() {
    let selected = [Decide("select a"), Decide("bind db a"), Sends(&["select a"]), Succeeds("select a"), Sends(&[])];
    let given = [Decide("give disk"), Decide("bind db a"), Sends(&["give disk"])];
    let cases: [(_, &[_], &[_]); 5] = [
        ("provisioned", &selected, &[WaitMillis(599_999), Sends(&[]), Shows("give disk"), Sends(&["bind db a"])]),
        ("never provisioned", &selected, &[WaitMillis(600_000), Sends(&[]), Settles(&["data", "db!"])]),
        ("bound", &given, &[Succeeds("give disk"), Sends(&[]), Shows("give disk"), Sends(&[]), Sends(&["bind db a"])]),
        (
            "never bound",
            &given,
            &[Succeeds("give disk"), WaitMillis(600_000), Sends(&[]), Settles(&["data!", "db!", "disk"])],
        ),
        (
            "taken by another",
            &given,
            &[Fails("give disk", Conflict), Sends(&["read disk"]), Succeeds("read disk"), Sends(&[]), Sends(&[])],
        ),
    ];
    for (case, start, rest) in cases {
        play(&[(case, &[start, rest].concat())]);
    }
}

#[test]
fn a_pool_goes_only_after_a_fresh_list_shows_no_machine() {
    play(&[
        ("none", &[Scale("release"), Sends(&[]), Lists(0, 0), Sends(&["release"])]),
        ("one", &[Scale("release"), Lists(1, 0), Sends(&[]), Settles(&["general!"])]),
        ("an older list", &[Scale("release"), Lists(0, 1), Sends(&[]), Settles(&[])]),
    ]);
}
