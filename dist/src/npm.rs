//! A launcher package, and one optional package for each platform. None has an install script.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::VERSION;
use crate::archive::{self, Member};
use crate::release::{Archive, Asset, DESCRIPTION};

fn tarball(
    name: &str,
    repository: &str,
    mut manifest: Value,
    mut members: Vec<Member>,
) -> Result<Asset> {
    manifest["name"] = name.into();
    manifest["version"] = VERSION.into();
    manifest["description"] = DESCRIPTION.into();
    manifest["license"] = "MIT".into();
    manifest["repository"] =
        json!({"type": "git", "url": format!("git+https://github.com/{repository}.git")});
    members.push(Member::text("package.json", format!("{manifest:#}\n")));
    // As `npm pack` names it.
    let name = format!(
        "{}-{VERSION}.tgz",
        name.trim_start_matches('@').replace('/', "-")
    );
    Ok(Asset {
        name,
        contents: archive::tar_gz("package", &members)?,
    })
}

pub fn packages(archives: &[Archive], name: &str, repository: &str) -> Result<Vec<Asset>> {
    let (mut assets, mut optional, mut by_platform) = (Vec::new(), Map::new(), Map::new());
    for Archive {
        platform, members, ..
    } in archives
    {
        let own_name = format!("{name}-{}-{}", platform.npm_os, platform.npm_cpus[0]);
        let manifest =
            json!({"os": [platform.npm_os], "cpu": platform.npm_cpus, "preferUnplugged": true});
        assets.push(tarball(&own_name, repository, manifest, members.clone())?);
        by_platform.extend(
            platform
                .npm_cpus
                .iter()
                .map(|cpu| (format!("{}-{cpu}", platform.npm_os), json!(own_name))),
        );
        optional.insert(own_name, VERSION.into());
    }
    let launcher = Member {
        executable: true,
        ..Member::text("launcher.mjs", include_str!("../launcher.mjs"))
    };
    let members = vec![
        archives[0].member("LICENSE")?.clone(),
        archives[0].member("README.md")?.clone(),
        launcher,
    ];
    let manifest = json!({
        "bin": {"playtestr": "launcher.mjs"}, "engines": {"node": ">=18"},
        "optionalDependencies": optional, "binaryPackages": by_platform,
    });
    assets.push(tarball(name, repository, manifest, members)?);
    Ok(assets)
}
