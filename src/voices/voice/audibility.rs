use crate::base::Reason;

/// Whether a voice is mixed. A virtual voice only keeps time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audibility {
    Audible,
    /// For this tick.
    Virtual(Reason),
    /// A one-shot that was missed stays virtual, so that no sound comes in late.
    PermanentlyVirtual(Reason),
}

impl Audibility {
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Audible => None,
            Self::Virtual(reason) | Self::PermanentlyVirtual(reason) => Some(reason),
        }
    }

    pub fn is_permanent(self) -> bool {
        matches!(self, Self::PermanentlyVirtual(_))
    }
}
