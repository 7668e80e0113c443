//! The mixture generator.

use approx::assert_abs_diff_eq;
use datasets::mixture::{Mixture, Recipe};

fn draw(recipe: &str, seed: u64) -> Mixture {
    toml::from_str::<Recipe>(recipe)
        .unwrap()
        .draw(seed)
        .unwrap()
}

#[test]
fn each_source_has_the_moments_of_its_density() {
    // Skewness and excess kurtosis from scipy.stats.
    let cases = [
        ("kind = 'gaussian'", 0.0, 0.0),
        ("kind = 'laplace'", 0.0, 3.0),
        ("kind = 'uniform'", 0.0, -1.2),
        ("kind = 'gamma', shape = 4", 1.0, 1.5),
        ("kind = 'beta', a = 2, b = 5", 0.596285, -0.12),
        ("kind = 'generalised_gaussian', power = 0.7", 0.0, 8.06209),
        ("kind = 'rectified_gaussian', power = 1.5", 1.33709, 2.21047),
    ];
    for (source, skewness, kurtosis) in cases {
        let truth = &draw(
            &format!("rows = 200000\nclusters = [{{ sources = [{{ {source} }}] }}]"),
            0,
        )
        .clusters[0];
        let step = 2e-4;
        let grid = (-300_000..300_000).map(|i| (f64::from(i) + 0.5) * step);
        let masses: Vec<_> = grid
            .map(|x| (x, step * truth.kinds[0].density(x)))
            .collect();
        let integral = |k| masses.iter().map(|(x, mass)| mass * x.powi(k)).sum::<f64>();
        for (k, expected) in (0..).zip([1.0, 0.0, 1.0, skewness, kurtosis + 3.0]) {
            assert_abs_diff_eq!(integral(k), expected, epsilon = 2e-3);
            let standard_error = ((integral(2 * k) - integral(k).powi(2)).abs() / 200_000.0).sqrt();
            let sampled = truth.sources.powi(k).mean().unwrap();
            assert_abs_diff_eq!(sampled, expected, epsilon = 4.0 * standard_error + 1e-9);
        }
    }
}

#[test]
fn rows_are_mixed_sources_plus_a_centre_and_a_share_of_noise() {
    let recipe = "rows = 20000\nnoise = 0.1\nclusters = [
        { random_sources = 1, mixing = [[3], [4]], centre = [10, -10] }, { random_sources = 2, rows = 50 }]";
    let mixture = draw(recipe, 1);
    let truth = &mixture.clusters[0];
    assert!(truth.rows.iter().all(|&t| mixture.cluster[t] == Some(0)));
    assert_eq!((truth.rows.len(), mixture.data.nrows()), (20_000, 20_050));
    let rows = mixture.data.select(ndarray::Axis(0), &truth.rows);
    let noise =
        rows - truth.sources.dot(&ndarray::array![[3.0, 4.0]]) - ndarray::array![10.0, -10.0];
    assert_abs_diff_eq!(noise.std(0.0), 0.1 * 12.5_f64.sqrt(), epsilon = 0.01);
    assert_abs_diff_eq!(noise.mean().unwrap(), 0.0, epsilon = 0.01);
}

#[test]
fn random_parts_keep_to_their_ranges_and_follow_the_seed() {
    let recipe = "rows = [20, 40]\nleast_angle = 60\nmixing_lengths = [2, 3]\nclusters = [{ random_sources = 2 }]";
    for seed in 0..20 {
        let mixture = draw(recipe, seed);
        assert!((20..=40).contains(&mixture.data.nrows()));
        let products = mixture.clusters[0]
            .mixing
            .t()
            .dot(&mixture.clusters[0].mixing);
        assert!(
            products
                .diag()
                .iter()
                .all(|square| (4.0..=9.0).contains(square))
        );
        assert!(products[[0, 1]].abs() <= 0.5 * products.diag().product().sqrt());
        assert_eq!(mixture.data, draw(recipe, seed).data);
        assert_ne!(mixture.data, draw(recipe, seed + 1).data);
    }
}

#[test]
fn gaps_and_wild_rows_leave_the_rest_as_it_was() {
    let recipe = "columns = 5\nrows = 2000\nclusters = [{ random_sources = 2 }]";
    let clean = draw(recipe, 3).data;
    let spoilt = draw(&format!("missing = 0.2\nwild = 0.01\n{recipe}"), 3);
    assert_abs_diff_eq!(spoilt.removed.len() as f64, 2000.0, epsilon = 160.0);
    assert_eq!(
        spoilt
            .cluster
            .iter()
            .filter(|cluster| cluster.is_none())
            .count(),
        20
    );
    let mut restored = spoilt.data.clone();
    for &(row, column, value) in &spoilt.removed {
        assert!(std::mem::replace(&mut restored[[row, column]], value).is_nan());
    }
    for (t, cluster) in spoilt.cluster.iter().enumerate() {
        assert_eq!(restored.row(t) == clean.row(t), cluster.is_some());
    }
}

#[test]
fn a_recipe_that_cannot_be_drawn_names_its_key() {
    let cases = [
        ("", "", "clusters.0.sources"),
        ("noise = nan", "random_sources = 1", "noise"),
        ("rows = [9, 3]", "random_sources = 1", "rows"),
        ("rows = 9000000000000", "random_sources = 1", "rows"),
        ("missing = 20", "random_sources = 1", "missing"),
        ("least_angle = 80", "random_sources = 3", "least_angle"),
        ("", "random_sources = 1, centre = [1]", "clusters.0.centre"),
        (
            "",
            "random_sources = 1, mixing = [[1, 2]]",
            "clusters.0.mixing",
        ),
        (
            "",
            "sources = [{ kind = 'gamma', shape = -1 }]",
            "clusters.0.sources",
        ),
    ];
    for (top, cluster, key) in cases {
        let recipe: Recipe =
            toml::from_str(&format!("{top}\nclusters = [{{ {cluster} }}]")).unwrap();
        let message = recipe.draw(0).unwrap_err().to_string();
        assert!(message.starts_with(&format!("`{key}`")), "{message}");
    }
}
