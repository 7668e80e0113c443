//! Bad input gets exit status 2 and a message that names it.

use super::fitted;
use crate::support::repository;

#[test]
fn bad_tasks_are_named() {
    let sandbox = fitted();
    let (query, embed) = (sandbox.read("query.csv"), |text: &str| {
        sandbox.write("bad.csv", text);
        sandbox.ldcc("embed fit/model.npz bad.csv --out o")
    });
    embed(&format!("{query}hollow,1,,,\n")).refused(&["bad.csv", "task `hollow` has no items"]);
    embed(&format!("{query}new,3,1,NaN,1\n")).refused(&["bad.csv", "line 18", "column `y`"]);
    let infinite = embed(&format!("{query}new,3,1,1,-inf\n"));
    assert!(!infinite.stderr.contains("--missing"));
    infinite.refused(&["bad.csv", "line 18", "column `z`", "infinite"]);
    embed("task,class,x,y\nt,1,1,2\nt,2,3,4\n").refused(&[
        "bad.csv",
        "`z`",
        "2 features, and the model 3",
    ]);
    embed("task,class,x,y,z,w\nt,1,1,2,3,4\nt,2,1,2,3,5\n").refused(&["4 features", "--ignore w"]);
    embed("task,class,p\nt,1,1\nt,2,3\n").refused(&["1 features, and the model 3"]);
    assert!(!sandbox.path("o/tasks.csv").exists());
    sandbox.write("equal.csv", "task,class,x\nt,1,5\nt,2,5\n");
    sandbox
        .ldcc("fit equal.csv")
        .refused(&["equal.csv", "all items are equal"]);
}

#[test]
fn bad_models_are_named() {
    let sandbox = fitted();
    let embed = |bytes: &[u8]| {
        sandbox.write("bad.npz", bytes);
        sandbox.ldcc("embed bad.npz pool.csv --out o")
    };
    embed(&std::fs::read(sandbox.path("fit/model.npz")).unwrap()[..900])
        .refused(&["bad.npz", "truncated"]);
    embed(&math::archive::Writer::new("vbica", 1).finish()).refused(&["bad.npz", "`vbica fit`"]);
    embed(&math::archive::Writer::new("ldcc", 99).finish()).refused(&["bad.npz", "version 99"]);
    sandbox
        .ldcc("embed fit pool.csv --out o")
        .refused(&["model.npz"]);
}

#[test]
fn bad_settings_are_named() {
    let sandbox = fitted();
    sandbox
        .ldcc("fit pool.csv --image-themes 0")
        .refused(&["model.image_themes", "from 1 to 256"]);
    sandbox
        .ldcc("fit pool.csv --set model.tau1=0.5")
        .refused(&["model.tau1"]);
    for key in ["max_iterations", "start_iterations", "passes", "batch_size"] {
        sandbox
            .ldcc(&format!("fit pool.csv --set model.{key}=9999999999"))
            .refused(&[key, "1000000"]);
    }
    sandbox
        .ldcc("fit pool.csv --set sample.shots=0")
        .refused(&["sample.shots"]);
    sandbox
        .ldcc("fit pool.csv --ignore w")
        .refused(&["no column `w`"]);
    sandbox
        .ldcc("select fit/model.npz query.csv pool.csv --count 7")
        .refused(&["count", "from 1 to 6"]);
    sandbox
        .ldcc("distance fit/model.npz query.csv pool.csv --nearest 0")
        .refused(&["nearest"]);
    sandbox
        .ldcc("distance fit/model.npz query.csv pool.csv --metric l2")
        .refused(&["moments"]);

    sandbox.write(
        "many.csv",
        "task,class,x,y,z\n".to_owned()
            + &(0..5001)
                .map(|task| format!("{task},0,1,2,3\n"))
                .collect::<String>(),
    );
    sandbox
        .ldcc("distance fit/model.npz many.csv many.csv")
        .refused(&["limit of 25000000", "--nearest"]);
    for name in ["features_similarity", "features_selection"] {
        sandbox
            .run(&[&repository(&format!("experiments/{name}.toml"))])
            .refused(&["--set data=PATH"]);
    }
}
