//! Quantities as the API server writes them back.

use remuda_model::Quantity;

/// The shortest exact spelling in the notation that was used: `1.5` is `1500m`, and `1024Mi` is `1Gi`.
pub(crate) fn canonical(text: &str) -> Option<String> {
    let Quantity(millis) = text.parse().ok()?;
    let text = text.trim();
    if millis == 0 {
        return Some("0".to_owned());
    }
    if text.ends_with('i') && millis % 1000 == 0 && millis.abs() >= 1_024_000 {
        let (digits, steps) = reduce(millis / 1000, 1024, 6);
        return Some(format!("{digits}{}", ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"][steps]));
    }
    let (digits, steps) = reduce(millis, 1000, 7);
    if text.contains(['e', 'E']) && text.ends_with(|last: char| last.is_ascii_digit()) && steps != 1 {
        return Some(format!("{digits}e{}", steps as i32 * 3 - 3));
    }
    Some(format!("{digits}{}", ["m", "", "k", "M", "G", "T", "P", "E"][steps]))
}

fn reduce(mut digits: i128, base: i128, most: usize) -> (i128, usize) {
    let mut steps = 0;
    while steps < most && digits % base == 0 {
        digits /= base;
        steps += 1;
    }
    (digits, steps)
}

#[cfg(test)]
mod tests {
    #[test]
    fn quantities_become_canonical() {
        let cases = [
            ("1.5", "1500m"),
            ("1000m", "1"),
            ("2000", "2k"),
            ("0.5Gi", "512Mi"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("0.1Ki", "102400m"),
            ("0Gi", "0"),
            ("12e6", "12e6"),
            ("1E", "1E"),
            ("-0.25", "-250m"),
        ];
        for (text, canonical) in cases {
            assert_eq!(super::canonical(text).as_deref(), Some(canonical), "{text}");
        }
        assert_eq!(super::canonical("1GB"), None);
    }
}
