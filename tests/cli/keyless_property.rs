//! A seeded search for a way to weaken the server's main with no key.

use crate::support::*;

#[test]
fn no_keyless_steps_weaken_a_checkout_of_the_default_branch() {
    let tally = keyless::search(&keyless::Route::ALL).unwrap();
    assert!(
        tally.landed >= 40 && tally.refused >= 40,
        "the steps must both land and be refused: {tally:?}"
    );
}
