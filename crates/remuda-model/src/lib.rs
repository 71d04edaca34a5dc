//! Compact typed views of Kubernetes objects, and the indexed [`Cluster`] that holds them.
//!
//! Internal to Remuda: nothing here is a stable API.

mod admission;
mod as_text;
mod cause;
mod cluster;
mod collections;
mod doubt;
mod fix;
mod instance_types;
mod kinds;
pub mod names;
mod objects;
mod profile;
mod prose;
pub mod read;
mod rng;
mod source;
mod syntax;
mod time;

pub use admission::admit;
pub use cause::Cause;
pub use cluster::apply::{MOST_NODES, MOST_PODS};
pub use cluster::change::{Change, NodeChange, NodeEvent, PodChange, PodEvent};
pub use cluster::unavailable::Unavailable;
pub use cluster::{Cluster, Cohort, CohortId, Column, Member, MemberIter, Members, PoolDoubt, Reach, Room, Tally};
pub use collections::cow::CowMap;
pub use collections::deadlines::Deadlines;
pub use collections::stamp::Stamp;
pub use collections::sym::{Loan, Sym};
pub use collections::table::{Id, IdMap};
pub use doubt::{Doubt, DoubtKind, Scope, Severity, When};
pub use fix::{Fix, FixTarget, Patch};
pub use instance_types::{CloudProvider, InstanceType, InstanceTypes, NodeSetup, NodeSize, Reserved, Threshold};
pub use kinds::{InSnapshot, Kind, Purpose, Subject, group_of};
pub use objects::autoscaler::{Autoscaler, Behavior, Metric, MetricTarget, ScalingRules, SelectPolicy};
pub use objects::budget::{Budget, BudgetLimit, Key};
pub use objects::capacity_type::CapacityType;
pub use objects::demand::Demand;
pub use objects::finalizers::Finalizers;
pub use objects::index_set::IndexSet;
pub use objects::job::{FailureAction, FailureRule, FailureTest, Indexing, JobEnd, JobRules, SuccessRule};
pub use objects::karpenter;
pub use objects::labels::Labels;
pub use objects::node::{Condition, Heartbeat, Node, NodeId, Status};
pub use objects::operator::PlayedOperator;
pub use objects::pod::{Leaving, Phase, Pod, PodId, PodKey, Shape};
pub use objects::pod_spec::{
    Container, HostPort, LocalVolume, Medium, PodAffinity, PodSpec, PodTerm, PreStop, RestartPolicy, Role,
    SpreadConstraint, Weighted,
};
pub use objects::policy::{
    Bounds, CRITICAL_PRIORITY, HIGHEST_USER_PRIORITY, LimitRange, Policies, Policy, PriorityClass, Quota, RuntimeClass,
    SYSTEM_PRIORITY_CLASSES, system_priority,
};
pub use objects::pool::autoscaler::{ControllerFlags, GroupLimits};
pub use objects::pool::eksctl::{AutoscalingOptions, NodeGroup};
pub use objects::pool::learned::{Learned, Purchase, PurchaseState, RETRY, Registration};
pub use objects::pool::priorities::PoolPriorities;
pub use objects::pool::status::{
    Backoff, Eviction, Instance, InstanceState, Order, PoolState, PoolStatus, Removal, RemovalReason, RemovalStage,
    Slot,
};
pub use objects::pool::template::{NodeTemplate, is_agent_key, is_startup_key, is_status_key};
pub use objects::pool::{
    MOST_POOL_NODES, POOL_DEFINITION, POOL_LABELS, Pool, PoolSpec, Roll, RootVolume, check_pool_sizes, pool_of,
};
pub use objects::proportional::ProportionalAutoscaler;
pub use objects::resources::{CountOrPercent, Quantity, ResourceList, Resources, exact_amount, format_amount};
pub use objects::scheduler::{SchedulerProfile, ScoreWeights, ScoringStrategy};
pub use objects::selector::{NodeSelector, NodeTerm, Operator, Requirement, Selector};
pub use objects::service::Service;
pub use objects::storage::{AccessModes, Claim, Storage, StorageClass, Volume, VolumeReach, is_share};
pub use objects::taint::{Effect, Taint, Toleration};
pub use objects::webhook::{Operation, Webhook};
pub use objects::workload::{Rolling, Rules, StatefulRules, Template, Workload, WorkloadId, WorkloadKey};
pub use profile::{Acceptance, ClusterService, MinServing, Profile, ProfileRule, program};
pub use prose::{count_of, joined, name_a_few};
pub use rng::{Rng, stable_hash};
pub use source::Source;
pub use syntax::{
    CommandLine, LabelEdit, Schedule, TaintEdit, WorkloadName, check_label_key, check_label_value, check_name,
    shell_line,
};
pub use time::{Span, Time};
