//! What a black-box test cannot time exactly, and what must hold on systems where no PTY can be opened.

use super::fixture::Copier;
use super::*;

fn later() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

fn project() -> tempfile::TempDir {
    let project = tempfile::tempdir().unwrap();
    fs::create_dir_all(project.path().join("seed/sub")).unwrap();
    fs::create_dir(project.path().join("copy")).unwrap();
    fs::write(project.path().join("seed/sub/a.txt"), "one").unwrap();
    project
}

fn filled(project: &Path) -> Workspace {
    let options = WorkspaceSpec {
        is_classic: false,
        directory: project.into(),
        fixture: Some("seed".into()),
        cwd: "sub".into(),
        home: true,
        temp: true,
    };
    let workspace = Workspace::create(project, &options, Rng::new()).unwrap();
    workspace.fill(later()).unwrap();
    workspace
}

#[test]
fn a_random_name_holds_no_number_or_word_and_is_never_one_that_is_taken() {
    let parent = tempfile::tempdir().unwrap();
    let roots: Vec<_> = (0..50)
        .map(|_| make_root(parent.path(), Rng::with_seed(1)).unwrap())
        .collect();
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 50);
    for root in roots {
        let name = root.path().file_name().unwrap().to_str().unwrap();
        let random = name.strip_prefix(NAME_PREFIX).unwrap().to_lowercase();
        assert_eq!(random.len(), 6);
        assert!(!random.contains(|letter| "0123456789aeiouy".contains(letter)));
    }
}

#[test]
fn a_workspace_is_filled_and_removed_with_read_only_entries() {
    let project = project();
    let workspace = filled(project.path());
    let copy = workspace.working_directory().join("a.txt");
    assert_eq!(fs::read_to_string(&copy).unwrap(), "one");
    let names: Vec<_> = workspace
        .variables()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    let expected = match cfg!(windows) {
        true => "USERPROFILE HOME APPDATA LOCALAPPDATA TEMP TMP HOMEDRIVE HOMEPATH",
        false => "HOME XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME TMPDIR",
    };
    assert_eq!(names.join(" "), expected);
    assert!(
        workspace
            .managed_directories()
            .iter()
            .all(|(_, directory)| directory.is_dir())
    );
    for path in [copy, workspace.working_directory()] {
        let mut permissions = fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    workspace.remove().unwrap();
    assert!(!workspace.root().exists() && project.path().join("seed/sub/a.txt").exists());
}

#[test]
fn a_workspace_in_doubt_is_left_alone() {
    let project = project();
    let workspace = filled(project.path());
    fs::write(workspace.root().join(MARKER), "someone else").unwrap();
    assert!(
        workspace
            .remove()
            .unwrap_err()
            .to_string()
            .contains("marker")
    );

    fs::rename(workspace.root(), project.path().join("moved")).unwrap();
    fs::rename(project.path().join("seed"), workspace.root()).unwrap();
    fs::write(workspace.root().join(MARKER), &workspace.token).unwrap();
    assert!(
        workspace
            .remove()
            .unwrap_err()
            .to_string()
            .contains("another directory")
    );
    assert!(workspace.root().join("sub/a.txt").exists());
}

#[test]
fn removal_stops_when_its_time_is_up() {
    let project = project();
    let workspace = filled(project.path());
    assert!(
        platform::remove(workspace.root(), &workspace.identity, &mut || Err(
            io::Error::other("late")
        ))
        .is_err()
    );
    assert!(workspace.root().join(MARKER).exists());
}

#[cfg(unix)]
#[test]
fn a_link_swapped_in_at_any_point_of_the_removal_is_not_followed() {
    let mut swaps = 0;
    for swap_at in 0..16 {
        let project = project();
        let workspace = filled(project.path());
        let mut calls = 0;
        let _ = platform::remove(workspace.root(), &workspace.identity, &mut || {
            if calls == swap_at
                && fs::rename(workspace.fixture_copy(), workspace.root().join("away")).is_ok()
            {
                std::os::unix::fs::symlink(project.path().join("seed"), workspace.fixture_copy())
                    .unwrap();
                swaps += 1;
            }
            calls += 1;
            Ok(())
        });
        assert!(
            project.path().join("seed/sub/a.txt").exists(),
            "swapped at entry {swap_at}"
        );
    }
    // In any order of removal, the copy is still there at its own entry and at the two below it.
    assert!(swaps >= 3, "only {swaps} swaps happened");
}

#[test]
fn a_change_between_the_scan_and_the_copy_is_refused() {
    type Change = fn(&Path);
    let changes: [(&str, Change); 4] = [
        ("a.txt", |sub| {
            fs::write(sub.join("a.txt"), "longer").unwrap()
        }),
        ("a.txt", |sub| fs::remove_file(sub.join("a.txt")).unwrap()),
        ("b.txt", |sub| fs::write(sub.join("b.txt"), "").unwrap()),
        ("a.txt", |sub| {
            fs::write(sub.join("new"), "two").unwrap();
            fs::rename(sub.join("new"), sub.join("a.txt")).unwrap();
        }),
    ];
    for (entry, change) in changes {
        let project = project();
        let copier = Copier {
            source: project.path().join("seed"),
            name: "seed",
            ceiling: later(),
            run_deadline: later(),
        };
        let entries = copier.scan().unwrap();
        change(&project.path().join("seed/sub"));
        let expected = format!(
            "fixture entry \"seed/sub/{entry}\": it changed while the fixture was being copied"
        );
        assert_eq!(
            copier.copy(&entries, &project.path().join("copy")),
            Err(SetupError::Refused(expected))
        );
    }
}

#[test]
fn the_copy_has_a_ceiling_of_its_own() {
    let project = project();
    let copier = Copier {
        source: project.path().join("seed"),
        name: "seed",
        ceiling: Instant::now(),
        run_deadline: later(),
    };
    assert!(
        matches!(copier.scan(), Err(SetupError::Refused(rule)) if rule.ends_with("ceiling of 30 s"))
    );
}
