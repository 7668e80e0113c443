use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use report::{Colour, Figure, Panel, Series, simplex_point};

/// The rows of a PNG file.
fn pixels(file: &[u8]) -> Vec<Vec<[u8; 3]>> {
    let decoder = png::Decoder::new(std::io::Cursor::new(file));
    let mut reader = decoder.read_info().unwrap();
    let row = || Some(reader.next_row().unwrap()?.data().as_chunks().0.to_vec());
    std::iter::from_fn(row).collect()
}

/// A panel of every kind, all from the same points.
fn gallery(points: &[(f64, f64)]) -> Figure {
    let xy = || points.iter().copied();
    let ys: Vec<f64> = xy().map(|(_, y)| y).collect();
    let intervals = || xy().map(|(x, y)| (x, 0.8 * y, 1.2 * y));
    let curves = Panel::new("Curves")
        .x_label("Iteration")
        .y_label("Bound")
        .with(Series::band(intervals()).label("band"))
        .with(Series::line(xy()).markers().label("line"))
        .with(
            Series::events(xy().take(3).map(|(x, _)| x))
                .group(1)
                .label("events"),
        )
        .with(
            Series::level(1.0)
                .dashed()
                .colour(Colour::BLACK)
                .label("level"),
        );
    let bars = Panel::new("Bars")
        .with(Series::bars(xy()).group(2))
        .with(Series::error_bars(intervals()));
    let corners = xy().map(|(x, y)| simplex_point([x, y, 2.0]));
    Figure::new("Gallery").panels([
        curves.clone(),
        curves.clone().log_x().log_y(),
        curves.x_range(2.0, 6.0).y_range(0.5, 2.0),
        bars.x_categories((0..10).map(|i| format!("category {i}"))),
        Panel::new("Histogram").with(Series::histogram(ys.clone(), 8)),
        Panel::new("Scatter")
            .equal_aspect()
            .with(Series::scatter(xy()).group(5)),
        Panel::heat_map("Heat map", 3, ys.clone())
            .annotated()
            .colour_label("nats"),
        Panel::image("Image", 4, ys.clone()),
        Panel::map("Map", points, &ys).diverging(),
        Panel::simplex("Simplex", ["a", "b", "c"]).with(Series::scatter(corners)),
    ])
}

#[test]
fn both_files_show_the_data() {
    let points: Vec<_> = (0..12).map(f64::from).map(|x| (x, 1.5 + x.sin())).collect();
    let rendered = gallery(&points).render();
    let image = pixels(&rendered.png);
    assert_eq!(image[0].len(), 2 * (3 * 330 + 12));
    let green = (image.iter().flatten())
        .filter(|&&pixel| pixel == [0x00, 0x9e, 0x73])
        .count();
    assert!(green > 10_000, "the bars cover {green} pixels");
    for expected in [
        "#009E73",
        "Iteration",
        "category 9",
        "events",
        "data:image/png",
    ] {
        assert!(rendered.svg.contains(expected), "{expected} is missing");
    }
}

#[test]
fn markup_and_control_characters_in_labels_stay_text() {
    let text = "<b>\u{1}&";
    let panel = Panel::new(text)
        .x_label(text)
        .x_categories([text])
        .with(Series::level(0.0).label(text));
    let svg = Figure::new(text).panel(panel).render().svg;
    assert!(!svg.contains("<b>") && !svg.contains('\u{1}'));
    assert_eq!(svg.matches("&lt;b&gt; &amp;").count(), 6);
}

#[test]
fn a_huge_scatter_is_thinned_but_keeps_its_outlier() {
    let cloud = (0..200_000)
        .map(f64::from)
        .map(|i| (i.sin(), (1.7 * i).cos()));
    let panel = Panel::new("").with(Series::scatter(cloud.chain([(3.0, 3.0)])));
    let rendered = Figure::new("").panel(panel).render();
    assert!(rendered.svg.len() < 400_000);
    let image = pixels(&rendered.png);
    let mut top_right = image[..100].iter().flat_map(|row| &row[1100..]);
    assert!(top_right.any(|pixel| pixel[2] > pixel[0].saturating_add(50)));
}

#[test]
fn a_marker_is_whole_wherever_it_falls() {
    let covered = |count: u32| {
        let points = (1..=count).map(f64::from).map(|n| (n, 0.93 * n));
        let panel = Panel::new("").x_range(0.0, 41.0).y_range(0.0, 41.0);
        let figure = Figure::new("").panel(panel.with(Series::scatter(points).group(2)));
        let image = pixels(&figure.render().png).concat();
        image
            .iter()
            .filter(|&&pixel| pixel == [0x00, 0x9e, 0x73])
            .count()
    };
    assert!(covered(1) > 50);
    assert_eq!(covered(40), 40 * covered(1));
}

#[test]
fn an_axis_of_whole_numbers_has_no_tick_between_them() {
    let panel = Panel::new("").with(Series::line([(1.0, 10.0), (3.0, 90.0)]));
    let labels_up_to_3 = |panel| -> Vec<f64> {
        let svg = Figure::new("").panel(panel).render().svg;
        let numbers = svg.lines().filter_map(|line| line.parse().ok());
        numbers.filter(|&number| number <= 3.0).collect()
    };
    assert!(labels_up_to_3(panel.clone()).len() > 3);
    assert_eq!(labels_up_to_3(panel.whole_x()), [1.0, 2.0, 3.0]);
}

fn awkward_value() -> impl Strategy<Value = f64> {
    let values = [
        0.0,
        1.0,
        1.0 + 1e-15,
        -1e-310,
        1e-200,
        1e9,
        1e300,
        f64::MAX,
        f64::MIN,
        f64::NAN,
        f64::INFINITY,
    ];
    prop_oneof![prop::sample::select(values.to_vec()), any::<f64>()]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_values_give_a_figure(points in prop::collection::vec((awkward_value(), awkward_value()), 0..5)) {
        let rendered = gallery(&points).panel_size(160, 120).render();
        prop_assert!(rendered.png.starts_with(b"\x89PNG") && rendered.svg.trim_end().ends_with("</svg>"));
        prop_assert!(!rendered.svg.contains("2147483647"), "a coordinate overflowed");
    }
}
