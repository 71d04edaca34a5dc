//! Whose a machine is that names its cluster only by a name, which a second or a restored cluster has too.

use remuda_model::{Cluster, Instance, Node, Pool, Span, names};

/// For clocks that differ.
const SKEW: Span = Span::minutes(5);
/// A Node that is made later than this after its machine's launch may have come from a backup.
const JOINING: Span = Span::minutes(15);

/// Whether a Node or a stored order of this cluster names it. A stored removal does not count: a cluster that took
/// another's machines for strays has stored those.
pub(crate) fn is_named(cluster: &Cluster, instance: &Instance) -> bool {
    let mut nodes = cluster.nodes().filter(|(_, node)| node.provider_id == Some(instance.id));
    instance.pool.and_then(|pool| cluster.pool(pool)).is_some_and(|pool| has_ordered(pool, instance))
        || nodes.any(|(_, node)| !is_restored(node, instance))
}

/// A pool cannot have ordered a machine that is older than itself. Its status was then restored.
fn has_ordered(pool: &Pool, instance: &Instance) -> bool {
    instance.token.is_some_and(|token| pool.status.orders.contains_key(&token))
        && pool.created <= instance.launched + SKEW
}

/// Whether it came long after its machine, and no kubelet has made it Ready since.
fn is_restored(node: &Node, instance: &Instance) -> bool {
    let turned_ready = node.condition(names::READY).filter(|_| node.is_ready()).map(|ready| ready.since);
    node.created > instance.launched + JOINING && turned_ready.is_none_or(|since| since + SKEW < node.created)
}

#[cfg(test)]
mod tests {
    use remuda_model::{InstanceState, Order, Status, Time};

    use super::*;

    fn at(minute: i64) -> Time {
        Time(0) + Span::minutes(minute)
    }

    fn launched_at_minute_100() -> Instance {
        let (pool, token) = (Some("general".into()), Some("t-1".into()));
        Instance { id: "aws:///z/i-1".into(), pool, token, launched: at(100), state: InstanceState::Running }
    }

    #[test]
    fn a_node_from_a_backup_names_no_machine() {
        let cases = [
            ("joined", 101, Status::True, 102, true),
            ("joined, and fell silent", 101, Status::Unknown, 900, true),
            ("registered again by its kubelet", 800, Status::True, 800, true),
            ("restored with its old status", 800, Status::True, 102, false),
            ("restored, and found silent", 800, Status::Unknown, 801, false),
        ];
        for (case, created, status, since, expected) in cases {
            let (instance, mut cluster) = (launched_at_minute_100(), Cluster::default());
            let mut node = Node { created: at(created), provider_id: Some(instance.id), ..Node::default() };
            node.set_condition(names::READY.into(), status, at(since));
            cluster.set_node(node);
            assert_eq!(is_named(&cluster, &instance), expected, "{case}");
        }
    }

    #[test]
    fn an_order_from_a_backup_names_no_machine() {
        for (created, token, expected) in [(10, "t-1", true), (10, "t-2", false), (800, "t-1", false)] {
            let (mut pool, mut cluster) =
                (Pool { name: "general".into(), created: at(created), ..Pool::default() }, Cluster::default());
            pool.status.orders.insert(token.into(), Order { slot: Default::default(), since: at(100), for_pods: true });
            cluster.set_pool(pool);
            assert_eq!(is_named(&cluster, &launched_at_minute_100()), expected, "{created} {token}");
        }
    }
}
