//! A formula for a tap, which installs the release's own archives.

use crate::VERSION;
use crate::release::{Archive, Asset, DESCRIPTION};

pub fn formula(archives: &[Archive], repository: &str) -> Asset {
    let mut sources = String::new();
    for (block, os) in [("on_macos", "darwin"), ("on_linux", "linux")] {
        let source = |Archive {
                          platform,
                          file_name,
                          sha256,
                          ..
                      }: &Archive| {
            let cpu = if platform.name.ends_with("arm64") {
                "on_arm"
            } else {
                "on_intel"
            };
            let url =
                format!("https://github.com/{repository}/releases/download/v{VERSION}/{file_name}");
            format!("    {cpu} do\n      url \"{url}\"\n      sha256 \"{sha256}\"\n    end\n")
        };
        let own: String = archives
            .iter()
            .filter(|archive| archive.platform.npm_os == os)
            .map(source)
            .collect();
        if !own.is_empty() {
            sources += &format!("  {block} do\n{own}  end\n\n");
        }
    }
    let formula = format!(
        r##"class Playtestr < Formula
  desc "{DESCRIPTION}"
  homepage "https://github.com/{repository}"
  version "{VERSION}"
  license "MIT"

{sources}  def install
    bin.install "playtestr"
    generate_completions_from_executable(bin/"playtestr", "completions")
  end

  test do
    assert_match version.to_s, shell_output("#{{bin}}/playtestr --version")
  end
end
"##
    );
    Asset {
        name: "playtestr.rb".into(),
        contents: formula.into(),
    }
}
