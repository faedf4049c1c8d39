//! `"confine"`. Each forbidden thing is tried on a file, a process or a socket that the test has made, and is first
//! shown to work without confinement.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener};

use serde_json::{Value, json};

use crate::support::*;

/// As this user and as an ordinary one, with the kernel's Landlock and with each ABI that changes what it does here.
const SETTINGS: [(bool, &str); 8] = [
    (false, "99"),
    (true, "1"),
    (false, "2"),
    (true, "3"),
    (false, "4"),
    (true, "5"),
    (false, "6"),
    (true, "99"),
];

struct Trial {
    project: Project,
    is_unprivileged: bool,
}

fn trials() -> impl Iterator<Item = Trial> {
    // Under an emulator, the kernel is what is being tried.
    let count = if std::env::var_os("PLAYTESTR_TEST_ONLY_THIS_KERNEL").is_some() {
        1
    } else {
        SETTINGS.len()
    };
    SETTINGS
        .into_iter()
        .take(count)
        .map(|(is_unprivileged, abi)| {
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
            "$T truncate:$OUT/kept",
            "$T truncate-by-reading:$OUT/kept",
            "$T rename:$OUT/kept=mine",
            "echo x >mine && $T rename:mine=$OUT/kept",
            "exec 5<$OUT/kept; echo x >/dev/fd/5",
            "ln -s $OUT folder && echo x >folder/../project/kept",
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
        trial.run("ln -s $OUT/kept link; ! chmod 777 $OUT/kept && ! chmod 777 link && ! touch -d 2001-01-01 $OUT/kept && cat $OUT/kept", json!({})).exits(0);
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
        let name = trial.project.root.display().to_string();
        let _abstract =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        trial.refuses(&format!("$T abstract-connect:{name}"), json!({}));
    }
}

#[test]
fn it_can_neither_fork_without_end_nor_fill_the_disk() {
    for trial in trials().step_by(7) {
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
    let older_kernel = Project::new().with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", "0");
    older_kernel
        .test(with(confined, json!({"workspace": {}})))
        .fails("launch_failure")
        .says("Linux has it from 5.13");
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

#[test]
fn inside_all_is_as_usual() {
    for trial in trials() {
        for script in [
            "echo x >key; chmod 600 key; [ $(stat -c %a key) = 600 ]; chmod 666 key; [ $(stat -c %a key) = 666 ]",
            "touch -d 2001-01-01 old; touch new; [ new -nt old ]; printf '#!/bin/sh\\ntrue' >run; chmod +x run; ./run",
            "mkdir a b; echo x >a/f; ln a/f b/g; $T rename:a/f=b/f rename:b=$HOME/b truncate:$HOME/b/f; [ ! -s $HOME/b/g ]",
            "$T own-terminal own-sockets:socket$$ nameless-file; echo x >$(tty); echo x >/dev/stdout; echo mine >/proc/self/comm",
            "sleep 9 & renice -n 5 -p $!; taskset -p $(taskset -p $$ | cut -d: -f2) $$; prlimit --nofile=9 -p $!; kill $!",
            "setsid sleep 9 & until kill -s TERM -- -$! 2>/dev/null; do :; done; mkfifo pipe; echo x >pipe & cat pipe",
            "$T undumpable write:file=x remove:file",
        ] {
            trial
                .run(
                    &format!("set -e; {script}"),
                    json!({"workspace": {"home": "temporary"}}),
                )
                .exits(0);
        }
    }
}

#[test]
fn its_own_temporary_files_work_and_are_removed() {
    for trial in trials() {
        let name = format!("playtestr-test-{}", fastrand::u64(..));
        for directory in ["/tmp", "/var/tmp", "/dev/shm"] {
            let own = format!("{directory}/{name}");
            let script = format!(
                "set -e; umask 027; mkdir -p {own}/a; echo x >{own}/a/f; [ $(stat -c %a {own}/a/f) = 640 ]; echo y >>{own}/a/f; ln -s a/f {own}/link; \
                 chmod 600 {own}/link; mv {own}/a/f {own}.txt; mv {own}.txt here; mkdir -p d/e; mv d {own}; rmdir {own}/d/e; $T own-sockets:{own}/socket; \
                 mkfifo {own}/pipe; echo x >{own}/pipe & cat {own}/pipe; echo z >{own}.log; chmod 500 {own}"
            );
            trial.run(&script, json!({})).exits(0);
            assert!(!trial.project.has(&own) && !trial.project.has(&format!("{own}.log")));
        }
        let theirs = tempfile::NamedTempFile::new_in("/tmp").unwrap();
        theirs
            .as_file()
            .set_permissions(std::fs::Permissions::from_mode(0o666))
            .unwrap();
        let path = theirs.path().display();
        trial
            .run(
                &format!("! (echo x >{path}) && ! rm -f {path} && touch a && ! mv -f a {path}"),
                json!({}),
            )
            .exits(0);
        assert_eq!(trial.project.read(&path.to_string()), "");
    }
}

#[test]
fn its_own_shared_memory_works_and_is_removed() {
    for trial in trials() {
        let key = fastrand::i32(1..);
        for _ in 0..2 {
            trial
                .run(&format!("$T new-memory:{key} old-memory:{key}"), json!({}))
                .exits(0);
        }
        let setup = json!({"setup": [{"run": sh(&format!("$T new-memory:{key}"))}], "teardown": [{"run": ["ipcrm", "-M", key.to_string()]}]});
        trial.refuses(&format!("$T old-memory:{key}"), setup);
    }
}

#[test]
fn what_is_meant_for_another_reader_cannot_be_consumed() {
    for trial in trials() {
        trial.project.shell("mkfifo -m 666 fifo").exits(0);
        let _writer = std::fs::File::options()
            .read(true)
            .write(true)
            .open(trial.project.path("fifo"))
            .unwrap();
        let terminal = nix::pty::openpty(None, None).unwrap();
        let name = nix::unistd::ttyname(&terminal.slave).unwrap();
        std::fs::set_permissions(&name, std::fs::Permissions::from_mode(0o666)).unwrap();
        for script in [
            "head -c0 $OUT/fifo".into(),
            format!("head -c0 {}", name.display()),
            format!("echo x >{}", name.display()),
        ] {
            trial.refuses(&script, json!({}));
        }
    }
}

#[test]
fn a_failure_says_what_was_refused_and_how_to_allow_it() {
    let trial = trials().next().unwrap();
    let folder = trial.project.root.display();
    let run = trial
        .run("(echo x >$OUT/new) 2>/dev/null", json!({}))
        .exits(1);
    run.says(&format!("not allowed to write to {folder}/new; allow it with \"confine\": {{\"write\": [\"{folder}\"]}}"));
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    trial
        .run(&format!("$T tcp-connect:{port}"), json!({}))
        .exits(1)
        .says(&format!("\"ports\": [{port}]"));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_32_bit_program_does_not_pass_for_one_that_survives() {
    let spec = with(
        v5(
            target(&["32-bit-call", "line"]),
            json!([{"survives": true}]),
        ),
        json!({"confine": true}),
    );
    let unconfined = std::process::Command::new(target(&[])[0].as_str().unwrap())
        .arg("32-bit-call")
        .status()
        .unwrap();
    // A kernel without that table kills the program itself.
    Project::new().test(spec).fails(if unconfined.success() {
        "confinement_limit"
    } else {
        "crash"
    });
}

#[test]
#[ignore = "needs a C compiler, make, git, tmux, Python and Java"]
fn builds_hooks_servers_and_runtimes_work() {
    for trial in trials().take(2) {
        trial.project.write("pool.py", "import multiprocessing as m\nwith m.Pool(2) as p: assert p.map(abs, [-1]) == [1]\nassert m.Manager().dict(a=1)['a']\n");
        trial.project.write("T.java", "class T { public static void main(String[] a) throws Exception { var f = java.io.File.createTempFile(\"abc\", null); java.nio.file.Files.writeString(f.toPath(), \"x\"); } }");
        for script in [
            "printf '#include <stdio.h>\\nint main() { return !tmpfile(); }' >a.c; make a; ./a; touch -d 2001-01-01 a; make a | grep cc",
            "git init -q; printf '#!/bin/sh\\ntouch ran' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty; [ -f ran ]",
            "SHELL=/bin/sh tmux -S socket new-session -d 'echo inside; sleep 9'; until tmux -S socket capture-pane -p | grep -q inside; do :; done; tmux -S socket kill-server",
            "python3 $OUT/pool.py",
            "java $OUT/T.java",
        ] {
            let fields = json!({"workspace": {"home": "temporary"}, "run_timeout_ms": 120_000});
            trial
                .run(&format!("PATH=/usr/bin:/bin; set -e; {script}"), fields)
                .exits(0);
        }
    }
}
