//! Lists the characters that Unicode draws like an ASCII letter. Linking its whole table of
//! look-alikes would slow every start of the program, which has to relocate that table.

use std::path::Path;

fn main() -> std::io::Result<()> {
    let passes_for_ascii = |c: &char| {
        unicode_security::skeleton(c.encode_utf8(&mut [0; 4]))
            .any(|drawn| drawn.is_ascii_alphabetic())
    };
    let look_alikes: String = ('\u{80}'..=char::MAX).filter(passes_for_ascii).collect();
    #[expect(clippy::disallowed_methods, reason = "cargo sets this for the build")]
    let folder = std::env::var_os("OUT_DIR").unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    std::fs::write(Path::new(&folder).join("look_alikes.txt"), look_alikes)
}
