//! How much a signed roster guards.

use crate::digest::Digest;

/// A release that guards more raises the number. A chain keeps its own until `sign --upgrade`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Coverage {
    /// Models, efforts, privileges and the settings that reroute a model.
    One = 1,
    /// Also every key that is not known to be harmless.
    Two = 2,
}

impl Coverage {
    pub const NEWEST: Self = Self::Two;

    /// How a whole file is signed.
    pub fn digest_of_file(self, bytes: &[u8]) -> Digest {
        match self {
            Self::One => Digest::of_text(bytes),
            Self::Two => Digest::of_lines(bytes),
        }
    }

    pub fn number(self) -> u32 {
        self as u32
    }
}
