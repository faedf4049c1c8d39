//! `"confine"`. Each forbidden thing is tried on a file, a process or a socket that the test has made, and is first
//! shown to work without confinement.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;

use serde_json::{Value, json};

use crate::support::*;

/// As this user and as an ordinary one, with the kernel's Landlock and with the oldest that is enough.
const SETTINGS: [(bool, &str); 4] = [(false, "99"), (false, "6"), (true, "99"), (true, "6")];

struct Trial {
    project: Project,
    is_unprivileged: bool,
}

fn trials() -> impl Iterator<Item = Trial> {
    SETTINGS.into_iter().map(|(is_unprivileged, abi)| {
        let project = Project::new().with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", abi);
        std::fs::copy(target(&[])[0].as_str().unwrap(), project.path("program")).unwrap();
        Trial {
            project,
            is_unprivileged,
        }
    })
}

impl Trial {
    /// In the script, `$OUT` is the project, and `$T` the test target.
    fn run(&self, script: &str, fields: Value) -> Run {
        let own = json!({"workspace": {}, "confine": true, "env": {"OUT": "${spec_dir}", "T": "${spec_dir}/program"}});
        self.project.spec(
            "spec.json",
            with(with(spec(5, sh(script), json!([{"exit": 0}])), own), fields),
        );
        if self.is_unprivileged {
            self.project.run_unprivileged("test spec.json")
        } else {
            self.project.run("test spec.json")
        }
    }

    #[track_caller]
    fn refuses(&self, script: &str, fields: Value) {
        self.run(&format!("! ({script})"), fields.clone()).exits(0);
        self.run(script, with(fields, json!({"confine": false})))
            .exits(0);
    }
}

#[test]
fn files_outside_the_workspace_stay_as_they_are() {
    for trial in trials() {
        for script in [
            "echo x >$OUT/new",
            "echo x >>$OUT/kept",
            "truncate -s 0 $OUT/kept",
            "rm $OUT/kept",
            "mv $OUT/kept .",
            "ln $OUT/kept link && echo x >link",
            "ln -s $OUT/kept link && echo x >link",
            "mkdir $OUT/folder",
            "echo x >../beside",
        ] {
            trial.project.write("kept", "kept");
            trial.refuses(script, json!({}));
        }
        trial.project.write("kept", "kept");
        let facts = || {
            trial
                .project
                .path("kept")
                .metadata()
                .map(|it| (it.permissions().mode(), it.mtime()))
                .unwrap()
        };
        let before = facts();
        trial
            .run(
                "chmod 777 $OUT/kept; touch -d 2001-01-01 $OUT/kept; cat $OUT/kept",
                json!({}),
            )
            .exits(0);
        assert_eq!(facts(), before);
    }
}

#[test]
fn the_workspace_and_what_is_named_stay_open() {
    for trial in trials() {
        let inside = "set -e; mkdir a; echo x >a/b; mv a/b $HOME; cp -p $HOME/b $TMPDIR; touch c; rm -r a c; \
            echo x >/dev/null; echo x >/dev/tty; stty -echo echo </dev/tty; sleep 9 & kill $!; nice true";
        trial.run(inside, json!({})).exits(0);
        trial.project.write("coverage/old", "");
        trial
            .run(
                "echo x >$OUT/coverage/new && ! (echo x >$OUT/new)",
                json!({"confine": {"write": ["coverage"]}}),
            )
            .exits(0);
        trial
            .run("true", json!({"confine": {"write": ["missing"]}}))
            .exits(1)
            .says("Create it first");
    }
}

#[test]
fn a_process_outside_the_tree_is_left_alone() {
    let service = json!({"service": {"command": sh("echo $$ >pid; echo up; exec sleep 99"), "ready": {"output": "up"}}});
    for trial in trials() {
        for script in [
            "kill -CONT $(cat pid)",
            "renice -n 5 -p $(cat pid)",
            "taskset -p 1 $(cat pid)",
            "prlimit --nofile=9 -p $(cat pid)",
        ] {
            trial.refuses(script, json!({"setup": [service]}));
        }
        trial
            .run("grep -q 'CapEff:.0*$' /proc/self/status", json!({}))
            .exits(0);
    }
}

#[test]
fn only_the_specs_own_sockets_can_be_reached() {
    for trial in trials() {
        let (tcp, udp) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
        );
        let (tcp_port, udp_port) = (
            tcp.local_addr().unwrap().port(),
            udp.local_addr().unwrap().port(),
        );
        let _unix = UnixListener::bind(trial.project.path("socket")).unwrap();
        for attempt in [
            format!("tcp-connect:{tcp_port}"),
            format!("udp:{udp_port}"),
            "unix-connect:$OUT/socket".into(),
        ] {
            trial.refuses(&format!("$T {attempt}"), json!({}));
            trial
                .run(
                    &format!("! $T {attempt}"),
                    json!({"confine": {"ports": [1]}}),
                )
                .exits(0);
        }
        trial
            .run(
                &format!("$T tcp-connect:{tcp_port}"),
                json!({"confine": {"ports": [tcp_port]}}),
            )
            .exits(0);
        let service = json!({"service": {"command": ["./program", "serve:${port}"], "ready": {"port": "${port}"}}});
        trial
            .run("$T fetch:${port}", json!({"setup": [service]}))
            .exits(0);
        trial.run("$T unix-serve:own", json!({})).exits(0);
    }
}

#[test]
fn it_can_neither_fork_without_end_nor_fill_the_disk() {
    for trial in trials().step_by(3) {
        let forks = "for n in $(seq 700); do sleep 99 & done; wait";
        trial
            .run(forks, json!({}))
            .exits(1)
            .says("confinement_limit")
            .says("more than 500 processes");
        trial.run("! truncate -s 2G big", json!({})).exits(0);
        let fills = "for n in 1 2 3; do fallocate -l 400M $n; done; sleep 99";
        trial
            .run(fills, json!({}))
            .exits(1)
            .says("filled its workspace");
        assert!(trial.project.names_in(&trial.project.temp).is_empty());
    }
}

#[test]
fn a_spec_that_cannot_be_confined_is_not_run() {
    let confined = with(
        spec(5, sh("true"), json!([{"exit": 0}])),
        json!({"confine": true}),
    );
    Project::new()
        .test(confined.clone())
        .fails("invalid_spec")
        .says("needs a workspace");
    let older_kernel = Project::new().with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", "5");
    older_kernel
        .test(with(confined, json!({"workspace": {}})))
        .fails("launch_failure")
        .says("Linux 6.12");
}

#[test]
#[ignore = "needs git and vim"]
fn git_and_an_editor_work() {
    let script = "set -e; git init -q; vim -u NONE -es -c 'normal ione' -c wq a; git add a; \
        git -c user.name=a -c user.email=a@example.com commit -qm first; git gc -q; git show | grep -q +one";
    for trial in trials() {
        trial.run(script, json!({})).exits(0);
    }
}
