//! The syntax of a CronJob's schedule.

const NAMED: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
/// Each field's least and greatest number, and the names of its numbers.
const FIELDS: [(usize, usize, &str); 5] = [
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0, 6, "sun mon tue wed thu fri sat"),
];

pub(super) fn check(schedule: &str) -> Result<(), String> {
    let fields: Vec<&str> = schedule.split_whitespace().collect();
    match fields[..] {
        [word] if NAMED.contains(&word) => Ok(()),
        ["@every", _] => Ok(()),
        _ if schedule.starts_with('@') => Err(format!("unrecognized descriptor: {schedule}")),
        _ if schedule.contains("TZ") => Err("cannot use TZ or CRON_TZ in schedule, use timeZone field instead".into()),
        [_, _, _, _, _] => fields.iter().zip(FIELDS).try_for_each(|(field, bounds)| {
            field.split(',').filter(|range| !range.is_empty()).try_for_each(|range| check_range(range, bounds))
        }),
        _ => Err(format!("expected exactly 5 fields, found {}: [{}]", fields.len(), fields.join(" "))),
    }
}

fn check_range(text: &str, (least, most, names): (usize, usize, &str)) -> Result<(), String> {
    let number = |word: &str| {
        let named = names.split_whitespace().position(|name| name.eq_ignore_ascii_case(word));
        let refusal = || format!("failed to parse int from {word}: strconv.Atoi: parsing {word:?}: invalid syntax");
        named.map(|index| index + least).or(word.parse().ok()).ok_or_else(refusal)
    };
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (first, last) = match range.split_once('-').unwrap_or((range, range)) {
        ("*" | "?", _) => (least, most),
        (first, last) => (number(first)?, number(last)?),
    };
    match number(step)? {
        _ if first < least => Err(format!("beginning of range ({first}) below minimum ({least}): {text}")),
        _ if last > most => Err(format!("end of range ({last}) above maximum ({most}): {text}")),
        _ if first > last => Err(format!("beginning of range ({first}) beyond end of range ({last}): {text}")),
        0 => Err(format!("step of range should be a positive number: {text}")),
        _ => Ok(()),
    }
}
