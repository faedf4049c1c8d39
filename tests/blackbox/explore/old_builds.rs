//! How `compare` starts the old side.

use super::*;

const QUICKLY: &str = "compare --seed 1 --time 120s --max-findings 1";

/// `new/bin/app` and `old/bin/app`, which say where they are and print a total.
fn checkouts(old_total: u8) -> Project {
    let project = Project::new();
    for (side, total) in [("new", 2), ("old", old_total)] {
        project.write(
            &format!("{side}/bin/app"),
            format!(
                "#!/bin/sh\necho \"Run as $0\"; cat \"$@\" </dev/null; echo Total: {total}; cat"
            ),
        );
    }
    project.shell("chmod +x */bin/app").exits(0);
    project
}

fn in_new(project: &Project, arguments: &str) -> Run {
    project.shell(&format!("cd new && PATH=$PWD/bin:$PATH \"$0\" {arguments}"))
}

#[test]
fn a_file_takes_the_place_of_the_program_or_of_its_script() {
    let project = checkouts(1);
    project.write("data.csv", "beans,3\n");
    project
        .run(&format!(
            "{QUICKLY} --old old/bin/app -- new/bin/app data.csv"
        ))
        .exits(1)
        .says("/old/bin/app data.csv\nNew: ")
        .says("- Total: 1\n  + Total: 2")
        .says("changes=1");
    project
        .run(&format!("test {}", super::changes::changes(&project)[0]))
        .exits(1)
        .says("beans,3");
    project
        .run(&format!("{QUICKLY} --old old/bin/app -- sh new/bin/app"))
        .exits(1)
        .says("- Total: 1")
        .says("changes=1");
}

#[test]
fn every_path_into_the_project_leads_into_the_other_checkout() {
    let project = checkouts(1);
    project.spec(
        "new/t/a.json",
        v5(
            json!(["sh", "${spec_dir}/../bin/app"]),
            json!([{"expect": "Total"}]),
        ),
    );
    for start in [
        "-- bin/app",
        "-- app",
        "-- sh -c app",
        "--env APP_PATH=bin -- sh -c '$APP_PATH/app'",
        "t",
    ] {
        in_new(&project, &format!("{QUICKLY} --old ../old {start}"))
            .exits(1)
            .says("- Total: 1")
            .says("changes=1");
    }
}

#[test]
fn a_relative_search_path_leads_from_the_working_directory_on_both_sides() {
    let project = checkouts(1);
    project
        .run(&format!(
            "{QUICKLY} --env APP_PATH=new/bin --old-env APP_PATH=old/bin -- sh -c $APP_PATH/app"
        ))
        .exits(1)
        .says("- Total: 1")
        .says("changes=1");
}

#[test]
fn its_own_paths_are_no_change() {
    let project = checkouts(2);
    project.shell("cp old/bin/app old/earlier-app").exits(0);
    for start in [
        "--old ../old -- bin/app",
        "--old ../old -- sh bin/app",
        "--old ../old/earlier-app -- bin/app",
    ] {
        in_new(&project, &format!("compare --time 1s {start}"))
            .exits(0)
            .says("changes=0 findings=0 old-findings=0 unsteady=0");
    }
}

#[test]
fn the_rows_that_its_own_path_takes_are_no_change() {
    let project = checkouts(2);
    let long = format!("old/{}", "earlier-".repeat(12));
    project.shell(&format!("cp old/bin/app {long}")).exits(0);
    let resize = |width: u16| json!({"resize": {"width": width, "height": 24}});
    let scrolling: Vec<_> = (0..14).map(|_| json!({"text": "a\n"})).collect();
    for inputs in [
        vec![resize(10), resize(80)],
        vec![resize(15), json!({"text": "a\n"}), resize(80)],
        vec![json!({"key": "Home"}), json!({"text": "a\n"})],
        // A form feed takes one row more, so that the old build alone scrolls by a single row.
        [
            vec![json!({"key": "Ctrl+L"}), json!({"key": "Enter"})],
            scrolling.clone(),
        ]
        .concat(),
        scrolling,
    ] {
        let steps = [vec![json!({"expect": "Total"})], inputs].concat();
        project.spec("a.json", v5(json!(["new/bin/app"]), json!(steps)));
        project
            .run(&format!("compare --seed 1 --time 2s --old {long} a.json"))
            .exits(0)
            .says("changes=0");
    }
}

#[test]
fn a_change_beside_a_path_that_wraps_is_shown() {
    let project = checkouts(1);
    let long = format!("old/{}", "earlier-".repeat(12));
    project.shell(&format!("cp old/bin/app {long}")).exits(0);
    project
        .run(&format!("{QUICKLY} --old {long} -- new/bin/app"))
        .exits(1)
        .says("at the start\n  - Total: 1\n  + Total: 2\n  artifacts");
}

#[test]
fn the_same_start_and_one_that_fails_have_no_verdict() {
    let project = checkouts(1);
    project.run("compare -- new/bin/app").exits(2).says("--old");
    project
        .run("compare --old gone -- new/bin/app")
        .exits(2)
        .says("--old gone does not exist");
    project
        .run("compare --old new/bin/../bin/app -- new/bin/app")
        .exits(2)
        .says("both builds start in the same way");
    project
        .shell("cd new && \"$0\" compare --old ../old -- cat")
        .exits(2)
        .says("both builds start in the same way");
    project.write("old/bin/app", "#!/bin/sh\necho no such module; exit 1");
    project
        .run("compare --old old/bin/app -- new/bin/app")
        .exits(2)
        .says("the old build does not start")
        .says("no such module");
    project
        .run("compare --old new/bin/app -- old/bin/app")
        .exits(2)
        .says("the new build does not start");
    project.shell("rm old/bin/app").exits(0);
    in_new(&project, "compare --old ../old -- bin/app")
        .exits(2)
        .says("the old build does not start")
        .says("old/bin/app");
}
