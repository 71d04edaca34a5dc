//! The syntax of a CronJob's schedule.

use remuda_model::Schedule;

pub(super) fn check(schedule: &str) -> Result<(), String> {
    match schedule.split_whitespace().collect::<Vec<_>>()[..] {
        ["@every", _] => Ok(()),
        _ if schedule.contains("TZ") && !schedule.starts_with('@') => {
            Err("cannot use TZ or CRON_TZ in schedule, use timeZone field instead".into())
        }
        _ => schedule.parse::<Schedule>().map(drop),
    }
}
