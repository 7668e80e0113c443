//! The paper's method.

use vbica::{Event, Method};

use crate::{cluster, counts, fit, stack, two_clusters};

#[test]
fn spare_clusters_are_shed_only_when_that_is_asked_for() {
    let rows = stack(&[
        cluster(300, 2, &[0.0, 0.0], 1),
        cluster(300, 2, &[25.0, 10.0], 2),
    ]);
    for shed in [false, true] {
        let found = fit(&rows, |options| {
            (options.method, options.initial_clusters) = (Method::Paper, Some(5));
            (options.shed_clusters, options.restarts) = (shed, 2);
        });
        let removed = (found.trace.iter()).any(|step| step.event == Some(Event::Removal));
        assert_eq!((counts(&found).len() == 2, removed), (shed, shed));
    }
}

#[test]
fn quiet_noise_is_measured_in_data_of_a_wide_spread() {
    // The paper's b₀(Ψ) on standardised columns would add about as much noise again.
    let rows = two_clusters(0) * 10.0;
    let found = fit(&rows, |options| {
        (options.method, options.clusters, options.restarts) = (Method::Paper, Some(2), 1);
    });
    let noise = found.model.clusters()[0].noise[0];
    assert!((noise - 0.2).abs() < 0.04, "{noise}");
}
