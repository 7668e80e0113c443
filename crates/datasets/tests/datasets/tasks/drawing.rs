//! Sampled and generated tasks.

use std::collections::BTreeSet;

use datasets::tasks::{Class, Pool, Sampler, Sampling, ThemeOptions, Themes};
use ndarray::Axis;

/// Groups of 12, 6 and 2 classes. Class 0 has 3 items, the rest 20.
fn pool() -> Pool {
    let class = |number: usize| Class {
        name: number.to_string(),
        group: ["large", "large", "middle", "small"][number / 6].into(),
        rows: (20 * number..)
            .take(if number == 0 { 3 } else { 20 })
            .collect(),
    };
    Pool::new((0..20).map(class).collect())
}

fn task(sampler: &Sampler, index: usize) -> Vec<(usize, BTreeSet<usize>)> {
    let mut classes = Vec::new();
    sampler.draw(index, |class, rows| classes.push((class, rows.collect())));
    classes
}

#[test]
fn tasks_have_distinct_classes_of_one_group_and_distinct_items_of_each() {
    let mut sampling = Sampling::default();
    sampling.min_ways = Some(5);
    let sampler = Sampler::new(pool(), sampling, 1, 0).unwrap();
    let (mut ways, mut met) = (BTreeSet::new(), BTreeSet::new());
    for classes in (0..300).map(|index| task(&sampler, index)) {
        let numbers: BTreeSet<usize> = classes.iter().map(|(class, _)| *class).collect();
        assert_eq!(numbers.len(), classes.len());
        assert!(
            [0..12, 12..18]
                .iter()
                .any(|group| numbers.iter().all(|class| group.contains(class)))
        );
        for (class, rows) in &classes {
            assert_eq!(rows.len(), if *class == 0 { 3 } else { 16 });
            assert!(rows.iter().all(|row| row / 20 == *class));
        }
        ways.insert(classes.len());
        met.extend(numbers);
    }
    assert_eq!(
        (ways, met, sampler.unused_classes()),
        ((5..=10).collect(), (0..18).collect(), 2)
    );
}

#[test]
fn by_default_a_small_group_gives_all_its_classes_and_lone_classes_go_together() {
    let pool = Pool::from_labels(
        ["a", "a", "a", "a", "a", "b", "c", "c", "c", "d", "e", "e"]
            .into_iter()
            .zip(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"]),
    );
    let sampler = Sampler::new(pool, Sampling::default(), 1, 0).unwrap();
    let classes = |index| BTreeSet::from_iter(task(&sampler, index).into_iter().map(|own| own.0));
    let expected = [&[0, 1, 2, 3, 4][..], &[5, 9], &[6, 7, 8], &[10, 11]];
    assert_eq!(
        BTreeSet::from_iter((0..100).map(classes)),
        expected.map(|own| own.iter().copied().collect()).into()
    );
    assert_eq!(sampler.unused_classes(), 0);
}

#[test]
fn a_task_depends_on_its_seed_sequence_and_index_alone() {
    let draw = |seed, sequence, count, index| {
        task(
            &Sampler::new(pool(), Sampling::new(count, 5, 4), seed, sequence).unwrap(),
            index,
        )
    };
    assert_eq!(draw(1, 0, 10, 7), draw(1, 0, 1000, 7));
    for other in [draw(2, 0, 10, 7), draw(1, 1, 10, 7), draw(1, 0, 10, 8)] {
        assert_ne!(other, draw(1, 0, 10, 7));
    }
}

#[test]
fn more_ways_than_a_group_has_need_tasks_across_groups() {
    let mut sampling = Sampling::new(1, 15, 1);
    assert!(
        Sampler::new(pool(), sampling, 0, 0)
            .unwrap_err()
            .to_string()
            .contains("only 12 classes")
    );
    sampling.within_groups = false;
    assert_eq!(
        task(&Sampler::new(pool(), sampling, 0, 0).unwrap(), 0).len(),
        15
    );
}

#[test]
fn generated_items_have_the_moments_of_their_themes() {
    let mut options = ThemeOptions::default();
    let themes = Themes::new(&options, 3).unwrap();
    let tasks = themes.tasks(&Sampling::new(6000, 5, 2), 0).unwrap();
    for (theme, alpha) in themes.alpha.rows().into_iter().enumerate() {
        let rows: Vec<usize> = (0..tasks.class.len())
            .filter(|&row| tasks.class_themes[tasks.class[row]] == theme)
            .collect();
        let gap = tasks
            .features
            .select(Axis(0), &rows)
            .mean_axis(Axis(0))
            .unwrap()
            - alpha.dot(&themes.means) / alpha.sum();
        assert!(gap.iter().all(|gap| gap.abs() < 0.08), "{gap}");
    }
    // Two classes of a task share a theme with probability (δ + 1) / (Lδ + 1).
    let alike = tasks
        .class_themes
        .chunks(5)
        .filter(|task| task[0] == task[1])
        .count();
    assert!((alike as f64 / 6000.0 - 0.6).abs() < 0.03);

    options.image_themes = 1;
    let single = Themes::new(&options, 3).unwrap();
    let centred = single
        .tasks(&Sampling::new(500, 5, 16), 0)
        .unwrap()
        .features
        - single.means.row(0);
    let gap = centred.t().dot(&centred) / centred.nrows() as f64 - &single.covariances[0];
    assert!(gap.iter().all(|gap| gap.abs() < 0.04), "{gap}");
}
