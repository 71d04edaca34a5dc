//! The controller that deletes a Job once its `ttlSecondsAfterFinished` have passed.

use remuda_model::{JobRules, Span};

use super::visit::Visit;

/// Served Jobs take no time, so one that went at once would be gone before its maker, such as helm, could see it end.
const SHORTEST_WAIT: Span = Span::seconds(10);

pub(super) fn expire(visit: &mut Visit, rules: &JobRules) {
    if let Some((ended, ttl)) = rules.ended.zip(rules.ttl).filter(|_| visit.common.is_served)
        && visit.reached((ended + ttl).max(ended.max(visit.tick.origin) + SHORTEST_WAIT))
    {
        super::delete(visit.tick, visit.id);
    }
}
