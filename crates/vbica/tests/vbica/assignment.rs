//! Known classes, and rows in time order.

use ndarray::{Array2, Axis};
use vbica::{Data, Fit, Model, Options};

use crate::{counts, fit, normal, stack};

fn labelled(rows: &Array2<f64>, labels: &[Option<usize>], new_classes: bool) -> Fit {
    let mut options = Options::default();
    options.new_classes = new_classes;
    vbica::fit(
        Data::new(rows.view()).labelled(labels),
        &options,
        0,
        &vbica::Silent,
    )
    .unwrap()
}

/// Three groups of 100 rows along a line.
fn three_groups(seed: u64) -> Array2<f64> {
    stack(&[0, 1, 2].map(|g| normal((100, 3), seed + g) + 6.0 * g as f64))
}

#[test]
fn a_class_may_hold_several_clusters_and_rows_with_gaps_are_classified() {
    let class = |t: usize| usize::from(t / 100 == 1);
    let labels: Vec<_> = (0..300)
        .map(|t| (t % 10 == 0).then_some(class(t)))
        .collect();
    let found = labelled(&three_groups(0), &labels, false);
    assert_eq!(counts(&found).len(), 3);
    let mut new = three_groups(10);
    new.column_mut(1).fill(f64::NAN);
    let model = Model::from_bytes(&found.model.to_bytes()).unwrap();
    let chances = model.apply(new.view()).unwrap().class_probabilities;
    assert!((0..300).all(|t| chances[(t, class(t))] > 0.5));
    assert!(
        chances
            .sum_axis(Axis(1))
            .iter()
            .all(|sum| (sum - 1.0).abs() < 1e-9)
    );
}

#[test]
fn unlabelled_rows_form_a_cluster_of_no_class_only_if_that_is_allowed() {
    let labels: Vec<_> = (0..300).map(|t| (t < 200).then_some(t / 100)).collect();
    for allowed in [false, true] {
        let found = labelled(&three_groups(0), &labels, allowed);
        let classless = found
            .model
            .clusters()
            .iter()
            .filter(|cluster| cluster.class.is_none());
        assert_eq!(classless.count(), usize::from(allowed));
    }
}

#[test]
fn a_class_of_one_row_keeps_its_cluster() {
    let rows = stack(&[normal((100, 3), 0), normal((1, 3), 1) + 8.0]);
    let labels: Vec<_> = (0..101).map(|t| Some(t / 100)).collect();
    let chances = labelled(&rows, &labels, false)
        .model
        .apply(rows.view())
        .unwrap()
        .class_probabilities;
    assert!(chances[(100, 1)] > 0.9 && (0..100).all(|t| chances[(t, 0)] > 0.5));
}

#[test]
fn time_parts_clusters_that_overlap_row_by_row() {
    let state = |t: usize| t / 150 % 2;
    let mut rows = normal((3000, 3), 2);
    for t in 0..3000 {
        rows[(t, state(t))] *= 2.0;
    }
    (0..3000)
        .step_by(7)
        .for_each(|t| rows[(t, t % 3)] = f64::NAN);
    let found = fit(&rows, |options| options.sequence = true);
    let model = Model::from_bytes(&found.model.to_bytes()).unwrap();
    assert_eq!(model.clusters().len(), 2);
    let clusters = model.apply(rows.view()).unwrap().cluster;
    let agreeing = (0..3000).filter(|&t| clusters[t] == state(t)).count();
    assert!(agreeing.max(3000 - agreeing) > 2900);
    let stay = model.transitions().unwrap()[(0, 0)];
    assert!((1.0 / (1.0 - stay) - 150.0).abs() < 30.0);

    // A stretch of its own leaves a row with no help from its neighbours.
    let own: Vec<usize> = (0..3000).collect();
    let alone = model
        .infer(Data::new(rows.view()).in_stretches(&own))
        .unwrap()
        .cluster;
    let agreeing = (0..3000).filter(|&t| alone[t] == state(t)).count();
    assert!(agreeing.max(3000 - agreeing) < 2400);
}
