//! Calls back when the agent folders have changed and gone quiet, until a signal comes.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use notify::{RecursiveMode, Watcher};

use super::settings::Settings;
use crate::error::{Context, Result};

/// Catches what no event tells of: a folder that comes back, an edit of the configuration.
const HEARTBEAT: Duration = Duration::from_secs(10);

enum Wake {
    Change,
    Stop,
}

pub(crate) fn watch(settings: &Settings, mut sync: impl FnMut()) -> Result<()> {
    let (sender, wakes) = mpsc::channel();
    let on_signal = sender.clone();
    ctrlc::set_handler(move || drop(on_signal.send(Wake::Stop)))
        .context("cannot listen for signals")?;
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Our own reading must not wake us.
        if !event.is_ok_and(|event| event.kind.is_access()) {
            let _ = sender.send(Wake::Change);
        }
    })
    .context("cannot watch for changes")?;
    let (mut synced, mut watched) = (Instant::now(), None::<Instant>);
    loop {
        // A folder that was replaced needs a new watch. One that is missing is the sync's to
        // report.
        if watched.is_none_or(|since| since.elapsed() >= HEARTBEAT) {
            for folder in &settings.folders {
                let _ = watcher.watch(folder, RecursiveMode::Recursive);
            }
            watched = Some(Instant::now());
        }
        // In the middle of a checkout, a file that is gone may be about to come back.
        let mut above = settings.folders.iter().flat_map(|own| own.ancestors());
        let git_is_busy = above.any(|folder| folder.join(".git/index.lock").exists());
        if !git_is_busy || synced.elapsed() > 6 * HEARTBEAT {
            sync();
            synced = Instant::now();
        }
        let mut patience = if git_is_busy {
            settings.debounce.max(Duration::from_millis(50))
        } else {
            HEARTBEAT
        };
        // A folder that never goes quiet is still synced.
        let deadline = Instant::now() + 2 * HEARTBEAT + settings.debounce;
        while Instant::now() < deadline {
            match wakes.recv_timeout(patience) {
                Ok(Wake::Change) => patience = settings.debounce,
                Ok(Wake::Stop) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
    }
}
