//! The one linear program that sizing needs.

const TINY: f64 = 1e-11;
const MOST_PIVOTS: usize = 2000;

/// The least `weights · x` with `row · x ≥ 1` for every row and `x ≥ 0`, and that `x`. No entry is negative, and each
/// row has a positive one.
///
/// It solves the dual, for which zero is a feasible start and every step is a true lower bound.
pub(super) fn cheapest_cover(rows: &[Vec<f64>], weights: &[f64]) -> (f64, Vec<f64>) {
    let (slacks, last) = (rows.len(), rows.len() + weights.len());
    let line = |(nth, weight): (usize, &f64)| {
        let slack = (0..weights.len()).map(|other| f64::from(other == nth));
        rows.iter().map(|row| row[nth]).chain(slack).chain([*weight]).collect::<Vec<f64>>()
    };
    let mut table: Vec<Vec<f64>> = weights.iter().enumerate().map(line).collect();
    let mut goal: Vec<f64> = (0..=last).map(|column| -f64::from(column < slacks)).collect();
    for _ in 0..MOST_PIVOTS {
        let gains = (0..last).filter(|column| goal[*column] < -TINY);
        let Some(column) = gains.min_by(|one, other| goal[*one].total_cmp(&goal[*other])) else { break };
        let ratio = |nth: &usize| table[*nth][last].max(0.0) / table[*nth][column];
        let limits = (0..table.len()).filter(|nth| table[*nth][column] > TINY);
        let Some(tightest) = limits.min_by(|one, other| ratio(one).total_cmp(&ratio(other))) else { break };
        let pivot: Vec<f64> = table[tightest].iter().map(|entry| entry / table[tightest][column]).collect();
        for line in table.iter_mut().chain([&mut goal]) {
            let factor = line[column];
            line.iter_mut().zip(&pivot).for_each(|(entry, by)| *entry -= factor * by);
        }
        table[tightest] = pivot;
    }
    (goal[last], goal[slacks..last].iter().map(|count| count.max(0.0)).collect())
}
