//! Quantities, counts and percentages.

use std::str::FromStr;

use crate::{CountOrPercent, Quantity};

const LARGEST: i128 = Quantity::of_units(i64::MAX).0;
/// With the largest binary suffix, this many digits still fit in an `i128`.
const KEPT_BELOW: i128 = 10_i128.pow(19);

/// Rounds away from zero to a thousandth, and stops at the largest 64-bit number, as the API server does.
impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Quantity, String> {
        let signed = text.trim();
        let unsigned = signed.strip_prefix(['+', '-']).unwrap_or(signed);
        let (number, suffix) =
            unsigned.split_at(unsigned.bytes().take_while(|b| matches!(b, b'0'..=b'9' | b'.')).count());
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let is_number = whole.len() + fraction.len() > 0 && !fraction.contains('.');
        let (twos, tens) = scale(suffix).filter(|_| is_number).ok_or_else(|| refusal(text, number, suffix))?;

        let (mut digits, mut tens, mut inexact) = (0, tens + 3 - fraction.len() as i64, false);
        for digit in whole.bytes().chain(fraction.bytes()).map(|digit| i128::from(digit - b'0')) {
            if digits < KEPT_BELOW {
                digits = digits * 10 + digit;
            } else {
                tens += 1;
                inexact |= digit != 0;
            }
        }
        let millis = times_ten_to((digits + i128::from(inexact)) << twos, tens).min(LARGEST);
        Ok(Quantity(if signed.starts_with('-') { -millis } else { millis }))
    }
}

/// Rounded up.
fn times_ten_to(value: i128, exponent: i64) -> i128 {
    let power = 10_i128.pow(exponent.unsigned_abs().min(38) as u32);
    if exponent >= 0 { value.saturating_mul(power) } else { value / power + i128::from(value % power != 0) }
}

/// The powers of two and of ten that a suffix stands for.
fn scale(suffix: &str) -> Option<(u32, i64)> {
    let rank = |letters: &[u8], letter: &u8| letters.iter().position(|held| held == letter).map(|at| at as u32 + 1);
    match suffix.as_bytes() {
        [] => Some((0, 0)),
        [letter, b'i'] => Some((10 * rank(b"KMGTPE", letter)?, 0)),
        [letter @ (b'm' | b'u' | b'n')] => Some((0, -3 * i64::from(rank(b"mun", letter)?))),
        [letter] => Some((0, 3 * i64::from(rank(b"kMGTPE", letter)?))),
        _ => Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into())),
    }
}

fn refusal(text: &str, number: &str, suffix: &str) -> String {
    let unit = suffix.trim().to_uppercase();
    match unit.trim_end_matches('B').trim_end_matches('I') {
        letter @ ("K" | "M" | "G" | "T") if number.parse::<f64>().is_ok() => {
            format!("{text:?} is not a quantity; did you mean \"{number}{letter}i\"?")
        }
        _ => format!("{text:?} is not a quantity such as 2, 250m or 512Mi"),
    }
}

impl FromStr for CountOrPercent {
    type Err = String;

    fn from_str(text: &str) -> Result<CountOrPercent, String> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(number) => number.parse().map(CountOrPercent::Percent),
            None => text.trim().parse().map(CountOrPercent::Count),
        };
        parsed.map_err(|_| format!("{text:?} is not a count such as 1, or a percentage such as 25%"))
    }
}
