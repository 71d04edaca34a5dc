//! The small languages, held to grammars that are written another way, on random and on damaged text.

use std::collections::BTreeMap;
use std::ops::Range;

use regex_lite::Regex;
use remuda_model::{InstanceTypes, Labels, Quantity, Rng, Selector, Span, Taint};

/// As Kubernetes' validation has them.
const WORD: &str = "(?:[A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const DNS_LABEL: &str = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";

/// `REMUDA_SEEDS=N` or `FROM..TO` takes the place of the usual count.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("REMUDA_SEEDS") else { return 0..3000 };
    let (from, to) = text.split_once("..").unwrap_or(("0", &text));
    from.parse().unwrap()..to.parse().unwrap()
}

fn pick<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    let words: Vec<&str> = words.split('|').collect();
    words[rng.below(words.len())]
}

/// Half the time it is left whole.
fn damaged(rng: &mut Rng, mut text: String) -> String {
    const PIECES: &str = "|| |0|9|.|-|+|e|E|i|m|s|h|=|!|,|(|)|<|>|:|/|_|A|é|\0|\"|\n|;| in ";
    for _ in 0..rng.below(4).saturating_sub(1) {
        let at = text.floor_char_boundary(rng.below(text.len() + 1));
        text.replace_range(at..text.ceil_char_boundary(at + rng.below(2)), pick(rng, PIECES));
    }
    text
}

/// Compares `ours` with `oracle` on damaged samples, of which some must be accepted and some refused.
fn compare<T: PartialEq + std::fmt::Debug>(
    sample: impl Fn(&mut Rng) -> String,
    ours: impl Fn(&str) -> Option<T>,
    oracle: impl Fn(&str) -> Option<T>,
) {
    let mut accepted = 0;
    for seed in seeds() {
        let rng = &mut Rng::new(seed, "syntax");
        let whole = sample(rng);
        let text = damaged(rng, whole);
        let found = ours(&text);
        accepted += usize::from(found.is_some());
        assert_eq!(found, oracle(&text), "seed {seed}: {text:?}");
    }
    let all = seeds().count();
    assert!((all / 4..=all - all / 20).contains(&accepted), "{accepted} of {all}");
}

fn key_pattern() -> String {
    format!(r"(?:{DNS_LABEL}(?:\.{DNS_LABEL})*/)?{WORD}")
}

/// Long multiplication on decimal digits: `digits` times 1024 to the power `steps`, times 10 to the power `tens`.
fn rounded_up(digits: &str, steps: usize, tens: i64) -> i128 {
    let mut digits: Vec<u32> = digits.bytes().rev().map(|digit| u32::from(digit - b'0')).collect();
    for _ in 0..steps {
        digits.extend([0; 4]);
        let mut carry = 0;
        for digit in &mut digits {
            let product = *digit * 1024 + carry;
            (*digit, carry) = (product % 10, product / 10);
        }
    }
    let (below, above) = digits.split_at((-tens).clamp(0, digits.len() as i64) as usize);
    let all = above.iter().rev().copied().chain(std::iter::repeat_n(0, tens.clamp(0, 60) as usize));
    let whole = all.fold(0_i128, |sum, digit| sum.saturating_mul(10).saturating_add(digit.into()));
    whole.saturating_add(below.iter().any(|digit| *digit > 0).into())
}

#[test]
fn quantities_are_what_long_multiplication_gives() {
    let grammar = Regex::new(r"^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$").unwrap();
    let sample = |rng: &mut Rng| {
        let (whole, fraction) = (rng.draw() >> (20 + rng.below(44)), pick(rng, "||.5|.001|.0009|.|.25"));
        format!("{}{whole}{fraction}{}", pick(rng, "||||+|-"), pick(rng, "||m|u|n|k|M|G|E|Ki|Mi|Gi|Ei|e3|E-4|e+18"))
    };
    let oracle = |text: &str| {
        let parts = grammar.captures(text.trim())?;
        let part = |index| parts.get(index).map_or("", |found| found.as_str());
        let digits = Some([part(2), part(3)].concat()).filter(|digits| !digits.is_empty())?;
        let steps = parts.get(4).map_or(0, |letter| 1 + "KMGTPE".find(letter.as_str()).unwrap());
        let tens = match (part(5), part(6)) {
            ("", "") => 0,
            ("", exponent) => exponent.parse::<i32>().ok()?.into(),
            (letter, _) => 3 * "num kMGTPE".find(letter).unwrap() as i64 - 9,
        };
        let millis = rounded_up(&digits, steps, tens + 3 - part(3).len() as i64).min(i128::from(i64::MAX) * 1000);
        Some(Quantity(if part(1) == "-" { -millis } else { millis }))
    };
    compare(sample, |text| text.parse().ok(), oracle);
}

#[test]
fn durations_are_the_sum_of_their_parts() {
    const UNITS: [(&str, i128); 7] = [
        ("ns", 1),
        ("us", 1000),
        ("ms", 1_000_000),
        ("s", 1_000_000_000),
        ("m", 60_000_000_000),
        ("h", 3_600_000_000_000),
        ("d", 86_400_000_000_000),
    ];
    let part = r"(\d+\.?\d*|\.\d+)(ns|us|ms|s|m|h|d)";
    let (grammar, part) = (Regex::new(&format!(r"^\+?(0|({part})+)$")).unwrap(), Regex::new(part).unwrap());
    let sample = |rng: &mut Rng| {
        let mut part = |_| format!("{}{}{}", rng.below(900), pick(rng, "|||.5|.25"), pick(rng, "s|m|h|d"));
        (0..3).map(&mut part).collect::<String>()
    };
    // In hundredths of a second and a bit, since a half of a millisecond may round either way.
    let coarse = |millis: i128| (millis + 3) / 10;
    let oracle = |text: &str| {
        grammar.find(text.trim())?;
        let picos = part.captures_iter(text).map(|found| {
            let (whole, fraction) = found[1].split_once('.').unwrap_or((&found[1], ""));
            let nanos = UNITS.iter().find(|(unit, _)| *unit == &found[2]).unwrap().1;
            [whole, fraction].concat().parse::<i128>().unwrap() * nanos * 1000 / 10_i128.pow(fraction.len() as u32)
        });
        let millis = (picos.sum::<i128>() + 500_000_000) / 1_000_000_000;
        (millis <= 100 * 366 * 86_400_000).then_some(coarse(millis))
    };
    compare(sample, |text| text.parse::<Span>().ok().map(|span| coarse(span.0.into())), oracle);
    for seed in seeds() {
        let span = Span::seconds(Rng::new(seed, "span").below(1 << (seed % 31)) as i64);
        assert_eq!(span.to_string().parse(), Ok(span));
    }
}

#[test]
fn taints_follow_kubectls_grammar() {
    let pattern = format!("^({})(?:=({WORD})?)?:(NoSchedule|PreferNoSchedule|NoExecute)$", key_pattern());
    let grammar = Regex::new(&pattern).unwrap();
    let sample = |rng: &mut Rng| {
        let (key, value) = (pick(rng, "a|gpu|example.com/Disk_1"), pick(rng, "|=|=b|=Very.bad-1"));
        format!("{key}{value}:{}", pick(rng, "NoSchedule|PreferNoSchedule|NoExecute"))
    };
    let ours = |text: &str| {
        let taint: Taint = text.parse().ok()?;
        Some([taint.key.as_str(), taint.value.as_str(), taint.effect.name()].map(str::to_owned))
    };
    let oracle = |text: &str| {
        let parts = grammar.captures(text)?;
        Some([1, 2, 3].map(|index| parts.get(index).map_or("", |found| found.as_str()).to_owned()))
    };
    compare(sample, ours, oracle);
}

#[test]
fn selectors_pick_the_labels_that_their_grammar_says() {
    let (key, value) = (key_pattern(), format!(r"\s*(?:{WORD})?\s*"));
    let term = format!(
        r"^\s*(?:!\s*({key})|({key})(?:\s*(==|!=|=|<|>)({value})|\s+(in|notin)\s*\(({value}(?:,{value})*)\))?)\s*(,|$)"
    );
    let term = Regex::new(&term).unwrap();
    let worlds = [&[][..], &[("a", "1")], &[("a", "x"), ("b.io/c", "")], &[("a", "7"), ("b.io/c", "x"), ("in", "1")]];
    let sample = |rng: &mut Rng| {
        let tests = "|=x|==1| != x|=|>3|<3| in (x,1)| notin (x, 7)| in ()";
        let terms = (0..=rng.below(3)).map(|_| match rng.below(8) {
            0 => format!("!{}", pick(rng, "a|b.io/c")),
            _ => format!("{}{}", pick(rng, "a|b.io/c|in"), pick(rng, tests)),
        });
        terms.collect::<Vec<_>>().join(",")
    };
    let ours = |text: &str| {
        let selector: Selector = text.parse().ok()?;
        assert_eq!(selector.to_string().parse().as_ref(), Ok(&selector));
        Some(worlds.map(|labels| selector.matches(&labels.iter().copied().collect::<Labels>())))
    };
    let oracle = |mut text: &str| {
        let (mut picked, mut goes_on) = ([true; 4], !text.trim().is_empty());
        while goes_on {
            let parts = term.captures(text)?;
            let part = |index| parts.get(index).map_or("", |found| found.as_str().trim());
            let bound = if matches!(part(3), "<" | ">") { part(4).parse::<i64>().ok()? } else { 0 };
            for (labels, is_picked) in worlds.iter().zip(&mut picked) {
                let held = BTreeMap::from_iter(labels.iter().copied()).get(&*[part(1), part(2)].concat()).copied();
                let is_listed = [part(4), part(6)].concat().split(',').any(|value| Some(value.trim()) == held);
                let number = held.and_then(|value| value.parse::<i64>().ok());
                *is_picked &= match &*[part(3), part(5)].concat() {
                    "" => held.is_some() == part(1).is_empty(),
                    "!=" | "notin" => !is_listed,
                    "<" => number.is_some_and(|number| number < bound),
                    ">" => number.is_some_and(|number| number > bound),
                    _ => is_listed,
                };
            }
            goes_on = part(7) == ",";
            text = &text[parts[0].len()..];
        }
        Some(picked)
    };
    compare(sample, ours, oracle);
}

#[test]
fn a_price_table_reads_alike_however_a_spreadsheet_saves_it() {
    let tables = [
        "instance_type,usd_per_hour\nm5.large,0.5\n",
        "sep=;\r\nInstance Type;USD per hour;;\r\nm5.large;0,5;;\r\n;;;\r\n",
        "Our prices\n\n\"usd_per_hour\"\t\"instance_type\"\tremarks\n$0.50\tm5.large\tspot, mostly\n",
    ];
    let known = InstanceTypes::built_in();
    for table in tables {
        assert_eq!(known.with_overrides(table).unwrap().get("m5.large").unwrap().usd_per_hour, Some(0.5), "{table}");
    }
    let refusals = [
        ("instance_type,price\nm5.large,1", r#"line 1: there is no column "price"; did you mean "usd_per_hour"?"#),
        ("instance_type,usd_per_hour\r\n\r\n# a\r\nm5.large,0,5\r\n", "line 4: its cells do not match"),
        ("instance_type,usd_per_hour\nm5.large,1\nm5.large,2", r#"line 3: "m5.large" is given twice"#),
        ("instance_type,usd_per_hour\nm5.lagre,1", r#"did you mean "m5.large"?"#),
    ];
    for (table, wanted) in refusals {
        let refusal = known.with_overrides(table).unwrap_err();
        assert!(refusal.contains(wanted), "{refusal}");
    }
    for seed in seeds().step_by(10) {
        let table = damaged(&mut Rng::new(seed, "table"), tables[seed as usize % tables.len()].to_owned());
        let refusal = known.with_overrides(&table).err();
        assert!(refusal.is_none_or(|refusal| refusal.contains("line")), "seed {seed}: {table:?}");
    }
}
