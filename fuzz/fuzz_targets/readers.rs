//! One binary for every reader, so that the library is instrumented once. `READER` picks which.
#![no_main]

use std::sync::LazyLock;

use agentguard::internal::READERS;

static READ: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("READER").unwrap_or_default();
    READERS
        .iter()
        .find(|(known, _)| *known == name)
        .expect("set READER to a folder name in fuzz/seeds")
        .1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| READ(bytes));
