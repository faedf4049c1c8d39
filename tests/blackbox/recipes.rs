//! The suites in `docs/recipes` pass, and fail when what they check is broken.

use crate::support::*;

fn with_recipes() -> Project {
    let project = Project::new().with_env("DB_PASSWORD", "correct horse");
    project.copy_from(&repository("docs/recipes"), "recipes");
    project
}

#[test]
#[ignore = "needs the programs of the recipes"]
fn the_recipes_pass_side_by_side() {
    let project = with_recipes();
    project.run("check --deny-warnings recipes").exits(0);
    project
        .run("test --deny-warnings --repeat 2 --jobs 8 recipes")
        .exits(0)
        .says("passed=13");
}

#[test]
#[ignore = "needs the programs of the recipes"]
fn each_recipe_fails_when_its_program_misbehaves() {
    let rebind =
        |action: &str| format!("keybinding:\n  universal:\n    {action}: '<disabled>'\nupdate:");
    for (spec, file, old, new) in [
        (
            "lazygit/checkout.json",
            "lazygit/config.yml",
            "update:",
            rebind("select").as_str(),
        ),
        (
            "lazygit/commit.json",
            "lazygit/config.yml",
            "gui:",
            "  commitPrefix:\n    - {pattern: '.*', replace: 'x '}\ngui:",
        ),
        ("fish.json", "fish.json", "; end", "; end; alias path true"),
        (
            "fzf/choose.json",
            "fzf/base.json",
            "--border\"",
            "--border\", \"--print-query\"",
        ),
        (
            "fzf/cancel.json",
            "fzf/base.json",
            "--border\"",
            "--border\", \"--bind=ctrl-c:accept\"",
        ),
        (
            "fzf/choose-narrow.json",
            "fzf/base.json",
            "--border\"",
            "--border\", \"--ellipsis=~\"",
        ),
        (
            "fzf/choose-wide.json",
            "fzf/base.json",
            "--border\"",
            "--border\", \"--margin=0,1%\"",
        ),
        (
            "fzf/choose-no-color.json",
            "fzf/base.json",
            "--border\"",
            "--border\", \"--color=dark\"",
        ),
        (
            "client/session.json",
            "client/client.mjs",
            "rmSync(tokenFile);",
            "",
        ),
        (
            "client/session.json",
            "client/client.mjs",
            "if (!existsSync(tokenFile)) ",
            "",
        ),
    ] {
        let project = with_recipes();
        let text = project.read(&format!("recipes/{file}"));
        assert!(text.contains(old), "{file} has no {old}");
        project.write(&format!("recipes/{file}"), text.replace(old, new));
        project
            .run(&format!("test recipes/{spec}"))
            .exits(1)
            .says(": step ")
            .never_says("invalid_spec");
    }
}
