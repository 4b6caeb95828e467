//! Speaker layouts.

use super::words;

words! {
    /// The speakers that the mix is for.
    Layout as "output" {
        /// One channel.
        Mono = "mono",
        /// Left and right.
        Stereo = "stereo",
        /// Two channels that a Dolby Surround decoder turns into four.
        Matrix = "matrix",
        /// Left, right, rear left and rear right.
        Quad = "quad",
        /// Left, right, centre, LFE, rear left and rear right.
        Surround51 = "5.1",
        /// As 5.1, and then side left and side right.
        Surround71 = "7.1",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    Left,
    Right,
    Centre,
    Lfe,
    RearLeft,
    RearRight,
    RearCentre,
    SideLeft,
    SideRight,
}

impl Speaker {
    /// What the channels of a file with `channels` channels are for, in WAV order.
    pub fn of_file(channels: usize) -> &'static [Self] {
        use Speaker::*;
        match channels {
            1 => &[Centre],
            2 => &[Left, Right],
            3 => &[Left, Right, Centre],
            4 => &[Left, Right, RearLeft, RearRight],
            5 => &[Left, Right, Centre, RearLeft, RearRight],
            6 => &[Left, Right, Centre, Lfe, RearLeft, RearRight],
            7 => &[Left, Right, Centre, Lfe, RearCentre, SideLeft, SideRight],
            _ => &[Left, Right, Centre, Lfe, RearLeft, RearRight, SideLeft, SideRight],
        }
    }
}

impl Layout {
    /// The channels of the output.
    pub fn channels(self) -> usize {
        match self {
            Self::Mono => 1,
            Self::Stereo | Self::Matrix => 2,
            Self::Quad => 4,
            Self::Surround51 => 6,
            Self::Surround71 => 8,
        }
    }

    /// The speakers that voices are mixed for. The matrix has a third, which is folded in last.
    pub(crate) fn mixed(self) -> &'static [Speaker] {
        match self {
            Self::Matrix => &[Speaker::Left, Speaker::Right, Speaker::RearCentre],
            _ => Speaker::of_file(self.channels()),
        }
    }
}
