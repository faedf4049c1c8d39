//! The suites in `docs/recipes` pass, and fail when what they check is broken.

use crate::support::*;

/// A PostgreSQL server that listens only on a socket in its own directory.
struct Database {
    server: std::process::Child,
    home: Project,
}

impl Database {
    fn start() -> Self {
        let home = Project::new();
        // PostgreSQL refuses to run as root.
        let as_user = |arguments: &str| {
            let mut command = home.program("unshare");
            command
                .args(["--user", "--map-user=1000"])
                .args(arguments.split(' '));
            command
        };
        Run::from(
            as_user("initdb --no-sync --auth trust --username tester data")
                .output()
                .unwrap(),
        )
        .exits(0);
        let mut server = as_user("postgres -D data -F -c listen_addresses= -k");
        let server = server
            .arg(&home.root)
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let database = Self { server, home };
        eventually("the database is up", || database.names().is_some());
        database
    }

    fn names(&self) -> Option<String> {
        let mut psql = self.home.program("psql");
        let listed = psql
            .args([
                "-U",
                "tester",
                "-Atc",
                "select datname from pg_database",
                "postgres",
                "-h",
            ])
            .arg(&self.home.root)
            .output()
            .unwrap();
        listed
            .status
            .success()
            .then(|| String::from_utf8_lossy(&listed.stdout).into())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.server),
            rustix::process::Signal::QUIT,
        );
        let _ = self.server.wait();
    }
}

fn with_recipes(database: &Database) -> Project {
    let project = Project::new()
        .with_env("DB_PASSWORD", "correct horse")
        .with_env("PGUSER", "tester");
    let project = project.with_env("PGHOST", database.home.root.to_str().unwrap());
    project.copy_from(&repository("docs/recipes"), "recipes");
    project
}

#[test]
#[ignore = "needs the programs of the recipes"]
fn the_recipes_pass_side_by_side() {
    let database = Database::start();
    let project = with_recipes(&database);
    project.run("check --deny-warnings recipes").exits(0);
    project
        .run("test --deny-warnings --repeat 2 --jobs 8 recipes")
        .exits(0)
        .says("passed=21");
    assert!(!database.names().unwrap().contains("test_"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the programs of the recipes"]
fn the_recipes_pass_confined() {
    let database = Database::start();
    let project = with_recipes(&database);
    for path in project.list("recipes") {
        // Only the database's socket lies outside.
        let confine = if path.ends_with("database.json") {
            serde_json::json!({"write": [database.home.root]})
        } else {
            true.into()
        };
        let text = project.read(&path);
        let workspace = if text.contains("\"workspace\"") || text.contains("\"extends\"") {
            ""
        } else {
            "\"workspace\": {}, "
        };
        project.write(
            &path,
            text.replacen(
                "\"version\"",
                &format!("\"confine\": {confine}, {workspace}\"version\""),
                1,
            ),
        );
    }
    project
        .run("test --deny-warnings --jobs 8 recipes")
        .exits(0)
        .says("passed=21");
}

#[test]
#[ignore = "needs the programs of the recipes"]
fn each_recipe_fails_when_its_program_misbehaves() {
    let database = Database::start();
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
        (
            "lazygit/panels.json",
            "lazygit/config.yml",
            "update:",
            rebind("prevTab").as_str(),
        ),
        (
            "lazygit/panels.json",
            "lazygit/config.yml",
            "gui:",
            "gui:\n  theme:\n    activeBorderColor: [default]",
        ),
        (
            "tmux.json",
            "tmux.json",
            "set -g status-right",
            "set-hook -g client-detached kill-server\\nset -g status-right",
        ),
        (
            "neovim/paste-and-focus.json",
            "neovim/init.lua",
            "FocusLost",
            "FocusGained",
        ),
        (
            "neovim/paste-and-focus.json",
            "neovim/init.lua",
            "vim.cmd",
            "vim.paste = function(lines) vim.api.nvim_input(lines[1]) return true end\nvim.cmd",
        ),
        (
            "neovim/late-answer.json",
            "neovim/init.lua",
            "vim.cmd",
            "vim.o.background = 'dark'\nvim.cmd",
        ),
        (
            "vim-suspend.json",
            "vim-suspend.json",
            "\"-N\",",
            "\"-N\", \"--cmd\", \"set t_te=\",",
        ),
        (
            "database.json",
            "database.json",
            "\"--no-psqlrc\",",
            "\"--no-psqlrc\", \"--set\", \"AUTOCOMMIT=off\",",
        ),
        (
            "clock/five-minutes.json",
            "clock/age.mjs",
            "60_000",
            "6_000",
        ),
        (
            "chafa/picture.json",
            "chafa/picture.json",
            "-s 20x5",
            "-s 16x4",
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
        let project = with_recipes(&database);
        let text = project.read(&format!("recipes/{file}"));
        assert!(text.contains(old), "{file} has no {old}");
        project.write(&format!("recipes/{file}"), text.replace(old, new));
        project
            .run(&format!("test recipes/{spec}"))
            .exits(1)
            .says(": step ")
            .never_says("invalid_spec");
    }
    assert!(!database.names().unwrap().contains("test_"));
}
