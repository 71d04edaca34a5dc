//! How many replicas one metric asks for.

use remuda_model::{MetricTarget, Phase, Pod, PodSpec, Role, Sym};

/// The pods of a workload that are neither terminating nor finished, by what the controller knows of each.
#[derive(Default)]
pub(super) struct Census<'a> {
    /// Each uses an equal share of the load.
    measured: Vec<&'a PodSpec>,
    /// They run, and are not Ready. They bear no load, and what CPU they use is not believed.
    starting: Vec<&'a PodSpec>,
    pending: Vec<&'a PodSpec>,
    /// Their node reports no metrics.
    missing: Vec<&'a PodSpec>,
    /// It includes those that serve on while their kubelet is away.
    serving: usize,
}

/// The ratios of use to target at which nothing changes.
pub(super) type Tolerance = std::ops::RangeInclusive<f64>;

impl<'a> Census<'a> {
    pub(super) fn count(&mut self, pod: &'a Pod, serves: bool, is_reported: bool) {
        self.serving += usize::from(serves);
        let group = match pod.phase {
            Phase::Pending => &mut self.pending,
            _ if !is_reported => &mut self.missing,
            _ if serves => &mut self.measured,
            _ => &mut self.starting,
        };
        group.push(&pod.shape.spec);
    }

    /// `load` is in thousandths. `None` if the metric cannot be worked out, for want of samples or of requests.
    pub(super) fn recommend(
        &self,
        (resource, container, target): (Sym, Option<Sym>, MetricTarget),
        load: i128,
        current: u32,
        tolerance: &Tolerance,
    ) -> Option<u32> {
        let sum = |pods: &[&PodSpec]| {
            let weight = |spec| match target {
                MetricTarget::Utilization(_) => request(spec, resource, container),
                MetricTarget::AverageValue(_) => Some(1),
            };
            Some(Sum { pods: pods.len(), weight: pods.iter().map(|spec| weight(spec)).sum::<Option<i128>>()?, used: 0 })
        };
        let (mut counted, mut unready, mut missing) = (sum(&self.measured)?, sum(&self.pending)?, sum(&self.missing)?);
        counted.used = load.checked_div(self.serving as i128).unwrap_or(0) * counted.pods as i128;
        *(if resource == remuda_model::names::CPU { &mut unready } else { &mut counted }) += sum(&self.starting)?;

        let ratio = counted.ratio(target)?;
        let rises_with_unready = ratio > 1.0 && unready.pods > 0;
        if !rises_with_unready && missing.pods == 0 {
            return Some(if tolerance.contains(&ratio) { current } else { counted.replicas(ratio) });
        }
        // A pod with no sample is taken to use whatever speaks most against the change.
        if ratio < 1.0 {
            missing.used = match target {
                MetricTarget::Utilization(percent) => missing.weight * i128::from(percent.max(100)) / 100,
                MetricTarget::AverageValue(amount) => missing.weight * i128::from(amount.millis()),
            };
        }
        counted += missing;
        if rises_with_unready {
            counted += unready;
        }
        Some(match counted.ratio(target)? {
            damped if tolerance.contains(&damped) => current,
            damped if ratio > 1.0 && damped > 1.0 => counted.replicas(damped).max(current),
            damped if ratio < 1.0 && damped < 1.0 => counted.replicas(damped).min(current),
            _ => current,
        })
    }
}

/// Over some pods. Their `weight` is their requests, or their number where the target is an average value.
#[derive(Clone, Copy, derive_more::AddAssign)]
struct Sum {
    pods: usize,
    weight: i128,
    used: i128,
}

impl Sum {
    /// The controller rounds down to a whole percentage, or thousandth, before it divides by the target.
    fn ratio(self, target: MetricTarget) -> Option<f64> {
        Some(match target {
            MetricTarget::Utilization(percent) => {
                (self.used * 100).checked_div(self.weight)? as f64 / f64::from(percent)
            }
            MetricTarget::AverageValue(amount) => self.used.checked_div(self.weight)? as f64 / amount.millis() as f64,
        })
    }

    fn replicas(self, ratio: f64) -> u32 {
        (ratio * self.pods as f64).ceil() as u32
    }
}

/// In thousandths. `None` unless every container that counts has one.
pub(super) fn request(spec: &PodSpec, resource: Sym, container: Option<Sym>) -> Option<i128> {
    if let Some(of_pod) = spec.requests.get(&resource).filter(|_| container.is_none()) {
        return Some(of_pod.millis().into());
    }
    let lasting = spec.containers.iter().filter(|it| it.role != Role::Init);
    let mut counted = lasting.filter(|it| container.is_none_or(|name| name == it.name)).peekable();
    counted.peek()?;
    counted.map(|it| Some(i128::from(it.requests.get(&resource)?.millis()))).sum()
}
